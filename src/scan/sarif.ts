import { sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { below } from '../common/paths';
import { DETECTORS, type Finding, type ScanReport } from './types';

function locationOf({ path, line, column, name }: Finding, cwd: string): object {
  if (path === null) return { logicalLocations: [{ name, kind: 'variable' }] };
  const inside = below(cwd, path)?.split(sep).map(encodeURIComponent).join('/');
  const artifactLocation = inside ? { uri: inside, uriBaseId: 'CWD' } : { uri: pathToFileURL(path).href };
  return { physicalLocation: { artifactLocation, region: { startLine: line, startColumn: column } } };
}

/** SARIF 2.1.0. Paths below `cwd` are relative, as code hosts expect. */
export function toSarif({ findings, unreadable }: ScanReport, cwd: string, version: string): object {
  const rules = Object.entries(DETECTORS).map(([id, text]) => ({ id, shortDescription: { text } }));
  const results = findings.map((finding) => ({
    ruleId: finding.detector,
    level: 'error',
    message: {
      text: `${finding.name ? `${finding.name}: ` : ''}${finding.what} in plain text (${finding.preview}). Fix: ${finding.fix}`,
    },
    locations: [locationOf(finding, cwd)],
    properties: { preview: finding.preview, fix: finding.fix },
  }));
  const toolExecutionNotifications = unreadable.map(({ path, why }) => ({
    level: 'warning',
    message: { text: `${path} could not be read (${why})` },
  }));
  const run = {
    tool: { driver: { name: 'CmdWarden', version, rules } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    originalUriBaseIds: { CWD: { uri: pathToFileURL(cwd + sep).href } },
    columnKind: 'utf16CodeUnits',
    results,
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}
