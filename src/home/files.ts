import {
  chmodSync,
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { followLinks } from '../common/paths';
import { CwError, errnoOf } from '../diagnostics/error';
import { isWindows } from '../platform/choose';

/** A file's text without its byte order mark, or undefined when there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (errnoOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Throws SyntaxError when the file is not JSON. */
export function readJson(path: string): unknown {
  const text = readText(path);
  return text === undefined ? undefined : JSON.parse(text);
}

const RENAME_TRIES = 40;
const RENAME_PAUSE_MS = 25;

/** Windows refuses while a shim reads the old file, or a virus scanner the new one. */
export function renameOver(from: string, to: string): void {
  for (let triesLeft = isWindows ? RENAME_TRIES : 0; ; triesLeft--) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (triesLeft === 0 || !['EPERM', 'EACCES', 'EBUSY'].includes(errnoOf(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RENAME_PAUSE_MS);
    }
  }
}

/**
 * Replaces a file, or the file that it links to, so that a crash or a full disk leaves the old or the new content.
 * write-file-atomic would not do: it ignores a short write and does not sync the folder.
 */
export function writeDurably(path: string, content: string | Uint8Array, mode = 0o600): void {
  const file = followLinks(path);
  const draft = `${file}.cw-draft`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { mode, flag: 'wx', flush: true });
    chmodSync(draft, mode);
    renameOver(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  // Windows cannot sync a folder. NTFS journals the rename.
  if (isWindows) return;
  const folder = openSync(dirname(file), 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

export function writeJson(path: string, value: unknown): void {
  writeDurably(path, `${JSON.stringify(value, null, 2)}\n`);
}

export function assertKnownVersion(path: string, found: number, known: number): void {
  if (found > known) throw new CwError('CW_NEWER_FORMAT', `${path} has format ${found}; this build reads ${known}`);
}
