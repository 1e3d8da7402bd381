import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { tilde } from '../common/user-files';
import { CwError, toCwError } from '../diagnostics/error';
import { assertOwnShimFolder, installRuntime, installShims, syncLaunchFile } from '../harden/runtime';
import type { HardenContext, HardenReport } from '../harden/types';
import { readLaunchFile } from '../home/launch-file';
import { addPart, removePart } from './config/edit';
import { readLedger } from './config/ledger';
import type { Part, Purpose } from './config/types';
import { findProfile, profileNamed } from './lookup';
import { ownServer } from './mcp-entry';
import { hookPart, mcpPart, type Place, sandboxPart, sandboxPartWithout } from './parts';
import type { Profile } from './types';

export type InstallContext = Place & Pick<HardenContext, 'build'>;

export interface InstallReport extends Omit<HardenReport, 'tools'> {
  files: { harness: string; purpose: Purpose; file: string; changed: boolean }[];
}

const NOUNS: Record<Purpose, string> = { hook: 'hook', mcp: 'MCP server', sandbox: 'sandbox setting' };

export function partName({ harness, purpose }: Pick<Part, 'harness' | 'purpose'>): string {
  return `the ${NOUNS[purpose]} for ${findProfile(harness)?.name ?? harness}`;
}

/** Hooks and MCP entries start the home's own `cw`, which `cw harden` may not have put there yet. */
export function ensureRunner({ paths, build }: Pick<InstallContext, 'paths' | 'build'>): void {
  if (existsSync(ownServer(paths).command)) return;
  assertOwnShimFolder(paths);
  installRuntime(paths, build);
  if (!readLaunchFile(paths)) syncLaunchFile(paths, {}, build);
  installShims(paths, []);
}

function reportOn(parts: Part[], apply: (part: Part) => boolean, say: (part: Part) => string): InstallReport {
  const report: InstallReport = { files: [], changes: [], warnings: [], next: [] };
  for (const part of parts) {
    const changed = apply(part);
    report.files.push({ harness: part.harness, purpose: part.purpose, file: part.file, changed });
    if (changed) report.changes.push(say(part));
  }
  return report;
}

/** Changes nothing unless every file can be edited. */
export function installParts(context: InstallContext, parts: Part[]): InstallReport {
  const { paths, env } = context;
  for (const part of parts) addPart(paths, part, { dryRun: true });
  ensureRunner(context);
  const report = reportOn(
    parts,
    (part) => addPart(paths, part),
    (part) => `added ${partName(part)} to ${tilde(part.file, env)}`,
  );
  const changed = report.files.filter((each) => each.changed);
  for (const { id, name, hook } of new Set(changed.map(({ harness }) => profileNamed(harness)))) {
    const isHooked = changed.some(({ harness, purpose }) => harness === id && purpose === 'hook');
    report.next.push(`Restart ${name}.${isHooked && hook?.note ? ` ${hook.note}` : ''}`);
  }
  return report;
}

export function removeParts({ paths, env }: Place, parts: Part[]): InstallReport {
  return reportOn(
    parts,
    (part) => removePart(paths, part),
    (part) => `removed ${partName(part)} from ${tilde(part.file, env)}`,
  );
}

/** A tool was let out of a sandbox because the gate decides its commands, so it goes back in when that ends. */
export function returnToSandboxes({ paths, env }: Place, tool: string, report: HardenReport): void {
  try {
    for (const part of readLedger(paths).parts.filter(({ purpose }) => purpose === 'sandbox')) {
      const rest = sandboxPartWithout(part, tool);
      if (isDeepStrictEqual(rest, part) || !removePart(paths, part)) continue;
      if (rest) addPart(paths, rest);
      report.changes.push(`took ${tool} out of ${partName(part)} in ${tilde(part.file, env)}`);
    }
  } catch (error) {
    report.warnings.push(`${tool} may still run outside a harness's sandbox: ${toCwError(error).message}`);
  }
}

const profilesNamed = (names: string[]): Profile[] => [...new Set(names.map(profileNamed))];

function sandboxPartOrRefusal(profile: Profile, place: Place): Part {
  const part = sandboxPart(profile, place, Object.keys(readLaunchFile(place.paths)?.tools ?? {}));
  if (part) return part;
  if (profile.sandbox?.setting) {
    throw new CwError('CW_USAGE', 'no hardened tool needs letting out of a sandbox', 'Run `cw harden gh git` first.');
  }
  const fix = profile.sandbox?.note ?? 'Leave out --sandbox.';
  throw new CwError('CW_USAGE', `CmdWarden has no sandbox setting for ${profile.name}`, fix);
}

export function installHooks(context: InstallContext, names: string[], sandbox: boolean): InstallReport {
  const parts = profilesNamed(names).flatMap((profile) => [
    hookPart(profile, context),
    ...(sandbox ? [sandboxPartOrRefusal(profile, context)] : []),
  ]);
  return installParts(context, parts);
}

/** Also takes out a sandbox setting, and a hook in a file that the environment no longer points to. */
export function uninstallHooks(place: Place, names: string[]): InstallReport {
  const parts = profilesNamed(names).flatMap((profile) => {
    const usual = hookPart(profile, place);
    const noted = readLedger(place.paths).parts.filter(
      ({ harness, purpose, file }) =>
        harness === profile.id && (purpose === 'sandbox' || (purpose === 'hook' && file !== usual.file)),
    );
    return [usual, ...noted];
  });
  return removeParts(place, parts);
}

export function mcpParts(place: Place, names: string[], forProject: boolean): Part[] {
  return profilesNamed(names).map((profile) => mcpPart(profile, place, forProject ? process.cwd() : undefined));
}
