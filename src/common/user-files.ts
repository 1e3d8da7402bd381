import {
  chmodSync,
  constants,
  existsSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, isAbsolute, join, resolve, sep } from 'node:path';
import type { Environment } from '../classify/types';
import { attempt, CwError, errnoOf } from '../diagnostics/error';
import { writeDurably } from '../home/files';
import { isAccessible } from './paths';

export function userHome(env: Environment): string {
  if (env.HOME && isAbsolute(env.HOME)) return env.HOME;
  throw new CwError('CW_USAGE', 'HOME is not an absolute path', 'Set HOME to your home folder and run it again.');
}

export function configHome(env: Environment): string {
  return env.XDG_CONFIG_HOME || join(userHome(env), '.config');
}

/** A path as a report shows it. */
export function tilde(path: string, env: Environment): string {
  return env.HOME && path.startsWith(env.HOME + sep) ? `~${path.slice(env.HOME.length)}` : path;
}

/** A file's content with one character for each byte, so that an edit keeps bytes of any encoding. */
export function readRaw(path: string): string | undefined {
  try {
    return readFileSync(path, 'latin1');
  } catch (error) {
    if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export const toRaw = (text: string): string => Buffer.from(text).toString('latin1');
export const fromRaw = (raw: string): string => Buffer.from(raw, 'latin1').toString();

/** Each line with its own line break. */
export const linesOf = (raw: string): string[] => raw.split(/(?<=\n)/).filter(Boolean);

/** The line break that a file uses. */
export const breakOf = (raw: string): string => (raw.includes('\r\n') ? '\r\n' : '\n');

export function withLinesAdded(raw: string, lines: string[]): string {
  const end = breakOf(raw);
  if (lines.length === 0) return raw;
  return raw + (raw === '' || raw.endsWith('\n') ? '' : end) + lines.map((line) => line + end).join('');
}

/** The file behind a link, even one that does not exist yet. */
function targetOf(path: string): string {
  const link = attempt(() => resolve(realpathSync(dirname(path)), readlinkSync(path)));
  return attempt(() => realpathSync(path)) ?? link ?? path;
}

/** The folders that writing this file would create, deepest first. */
export function missingFolders(path: string): string[] {
  const folder = dirname(targetOf(path));
  return existsSync(folder) ? [] : [folder, ...missingFolders(folder)];
}

/** A folder that has gained other files stays. */
export function removeEmptyFolders(folders: readonly string[]): void {
  const deepestFirst = folders.toSorted((one, other) => other.length - one.length);
  for (const folder of deepestFirst) attempt(() => rmdirSync(folder));
}

/** A file without its write bit is meant to be left alone, although root or a rename could replace it. */
export function isReadOnly(path: string): boolean {
  const file = targetOf(path);
  const stat = attempt(() => statSync(file));
  if (stat && !(stat.isFile() && stat.mode & 0o200 && isAccessible(file, constants.W_OK))) return true;
  return !isAccessible(dirname(missingFolders(file).at(-1) ?? file), constants.W_OK);
}

/** Keeps links and the file's mode. `undefined` removes the file. */
export function writeRaw(path: string, raw: string | undefined, newMode = 0o600): void {
  const file = targetOf(path);
  // A write that was killed may have left its draft, which can hold a token.
  rmSync(`${file}.cw-draft`, { force: true });
  if (raw === readRaw(file)) return;
  if (raw === undefined) return rmSync(file);
  const mode = (attempt(() => statSync(file).mode) ?? newMode) & 0o7777;
  writeDurably(file, Buffer.from(raw, 'latin1'), mode);
  chmodSync(file, mode);
}
