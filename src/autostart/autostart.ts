import { lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Environment } from '../classify/types';
import { fromRaw, isReadOnly, missingFolders, readRaw, tilde, toRaw, writeRaw } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import type { Journal } from '../harden/journal';
import type { HomePaths } from '../home/paths';
import { forThisSystem } from '../platform/choose';
import { type Entry, LOGIN_ENTRIES, MARK } from './entries';

const entriesOf = (paths: HomePaths, env: Environment): Entry[] => forThisSystem(LOGIN_ENTRIES)(paths, env);
const isThere = (path: string): boolean => attempt(() => lstatSync(path)) !== undefined;

function isInPlace(entry: Entry): boolean {
  if ('text' in entry) return fromRaw(attempt(() => readRaw(entry.path)) ?? '') === entry.text;
  return attempt(() => readlinkSync(entry.path)) === entry.linkTo;
}

/** Read from the files, so that it needs no open vault. */
export function autostartState(paths: HomePaths, env: Environment): { enabled: boolean; files: string[] } {
  const entries = entriesOf(paths, env);
  const files = entries.map(({ path }) => path).filter(isThere);
  return { enabled: files.length === entries.length, files };
}

/** Says what changed. A file that the person has edited since stays as it is. */
export function addAutostart(paths: HomePaths, env: Environment, journal: Journal): string[] {
  const entries = entriesOf(paths, env);
  const known = journal.data.loginFiles ?? [];
  const foreign = entries.find((entry) => isThere(entry.path) && !known.includes(entry.path) && !isInPlace(entry));
  if (foreign) {
    const fix = 'Delete it, or run `cw autostart off` with the CW_HOME that it starts.';
    throw new CwError('CW_USAGE', `${foreign.path} exists, and is not this home's`, fix);
  }
  const missing = entries.filter(({ path }) => !isThere(path));
  const closed = missing.find(({ path }) => isReadOnly(path));
  if (closed) throw new CwError('CW_STORAGE', `${closed.path} cannot be written`, 'Make its folder writable.');
  journal.record((data) => {
    data.loginFiles = [...new Set([...known, ...entries.map(({ path }) => path)])];
    data.createdFolders = [
      ...new Set([...data.createdFolders, ...missing.flatMap(({ path }) => missingFolders(path))]),
    ];
  });
  for (const entry of missing) {
    mkdirSync(dirname(entry.path), { recursive: true });
    if ('text' in entry) writeRaw(entry.path, toRaw(entry.text), 0o644);
    else symlinkSync(entry.linkTo, entry.path);
  }
  return missing.map(({ path }) => `wrote ${tilde(path, env)}`);
}

/** Says what changed. A file that was replaced by another stays. */
export function removeAutostart(env: Environment, journal: Journal): string[] {
  const isOurs = (path: string): boolean => lstatSync(path).isSymbolicLink() || Boolean(readRaw(path)?.includes(MARK));
  const files = (journal.data.loginFiles ?? []).filter(isThere).filter(isOurs);
  for (const path of files) rmSync(path);
  journal.record((data) => delete data.loginFiles);
  return files.map((path) => `removed ${tilde(path, env)}`);
}
