import { statSync } from 'node:fs';
import { basename, sep } from 'node:path';
import { below } from '../common/paths';
import { tilde, userHome } from '../common/user-files';
import { attempt, CwError, errnoOf } from '../diagnostics/error';
import { fileInspector, idOf, inspectEnvironment, type Unplaced } from './inspect';
import { realPath } from './known-files';
import { detectorFor, usualPlaces } from './places';
import type { Finding, OnProgress, ScanReport, ScanRequest } from './types';
import { walk, type Walker } from './walk';

const MAX_FINDINGS = 10_000;
/** How far below the home projects are looked for. */
const HOME_DEPTH = 6;
const PROJECT_SETTINGS = /^\.(?:claude|codex|cursor|gemini|github|vscode|agents|devcontainer)$/;
const NO_PROJECTS = /^(?:Library|AppData|Applications|snap|go|vendor|venv)$/;
const NOT_THERE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO', 'EISDIR'];

/** Each file to look at, and whether it was named rather than come across. */
function listFiles(
  { paths, cwd, env }: ScanRequest,
  failed: Walker['failed'],
  onProgress: OnProgress,
): Map<string, boolean> {
  const files = new Map<string, boolean>((paths.length > 0 ? [] : usualPlaces(env)).map((path) => [path, true]));
  let seen = 0;
  const walker = (wants: (path: string) => boolean, enters: Walker['enters']): Walker => ({
    failed,
    enters,
    file(path) {
      if (wants(path) && !files.has(path)) files.set(path, false);
      onProgress(++seen);
    },
  });
  const everything = walker(
    () => true,
    () => true,
  );
  for (const path of paths) {
    const stat = attempt(() => statSync(path));
    if (!stat)
      throw new CwError(
        'CW_USAGE',
        `${path} does not exist`,
        'Name a file or a folder, or nothing for the usual places.',
      );
    if (stat.isDirectory()) walk(path, everything);
    else if (stat.isFile()) files.set(path, true);
    else
      throw new CwError(
        'CW_USAGE',
        `${path} is neither a file nor a folder`,
        'Save its text to a file, and scan that.',
      );
  }
  if (paths.length > 0) return files;

  const home = userHome(env);
  const isKnown = (path: string): boolean =>
    detectorFor(path) !== 'file' || /^\.npmrc$/.test(basename(path)) || path.endsWith(`.git${sep}config`);
  const isProject: Walker['enters'] = (_path, name, depth) =>
    depth <= HOME_DEPTH && (name.startsWith('.') ? depth > 1 && PROJECT_SETTINGS.test(name) : !NO_PROJECTS.test(name));
  walk(home, walker(isKnown, isProject));
  // Reading every file of the home, or of the machine, takes an explicit `cw scan .`.
  if (below(realPath(cwd), realPath(home)) === undefined) walk(cwd, everything);
  return files;
}

/** Reads, and changes nothing. It keeps its thread busy, so the agent calls `scanApart` instead. */
export async function scan(request: ScanRequest, onProgress: OnProgress = () => undefined): Promise<ScanReport> {
  const { paths, cwd, env } = request;
  const report: ScanReport = { findings: [], omitted: 0, files: 0, unreadable: [] };
  const failed = (path: string, error: unknown): void => {
    if (!NOT_THERE.includes(errnoOf(error) ?? ''))
      report.unreadable.push({ path, why: errnoOf(error) ?? String(error) });
  };
  const found = new Map<string, Finding>();
  const add = (finding: Unplaced): void => {
    const id = idOf(finding);
    const place = finding.path === null ? `$${finding.name}` : `${tilde(finding.path, env)}:${finding.line}`;
    if (found.size >= MAX_FINDINGS) report.omitted++;
    // A copy, since a slice of a file's text would keep all of it in memory.
    else if (!found.has(id)) found.set(id, structuredClone({ id, place, ...finding }));
  };
  if (paths.length === 0) inspectEnvironment(env).forEach(add);

  const inspect = await fileInspector(env, (path) => below(cwd, path)?.replace(/^-/, './-') ?? path);
  const files = listFiles(request, failed, onProgress);
  let done = 0;
  for (const [path, named] of files) {
    try {
      inspect(path, named).forEach(add);
      report.files++;
    } catch (error) {
      failed(path, error);
    }
    onProgress(++done, files.size);
  }
  const order = ({ path }: Finding): string => path ?? '\uffff';
  report.findings = [...found.values()].sort(
    (one, other) => Number(order(one) > order(other)) - Number(order(one) < order(other)),
  );
  return report;
}
