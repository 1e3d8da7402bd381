import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { CwError, errnoOf } from '../diagnostics/error';

export const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** `Buffer.from(text, encoding)` gives the same bytes again, byte order mark included. */
export interface TextFile {
  text: string;
  encoding: 'utf8' | 'utf16le' | 'latin1';
}

export function encodingOf(bytes: Buffer): TextFile['encoding'] {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf16le';
  return isUtf8(bytes) ? 'utf8' : 'latin1';
}

export function decode(bytes: Buffer): TextFile {
  const encoding = encodingOf(bytes);
  return { text: bytes.toString(encoding), encoding };
}

/** A settings file, whole. Never opens a pipe or a device, which could wait for ever. */
export function readTextFile(path: string): TextFile {
  try {
    const stat = statSync(path);
    if (!stat.isFile()) throw new CwError('CW_USAGE', `${path} is not a file`, 'Name a file, such as .env.');
    if (stat.size > MAX_FILE_BYTES) throw new CwError('CW_LIMIT', `${path} is larger than 16 MiB`, 'Split the file.');
    return decode(readFileSync(path));
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT' && errnoOf(error) !== 'ENOTDIR') throw error;
    throw new CwError('CW_USAGE', `${path} does not exist`, 'Check the path.');
  }
}

/** Line and column, from 1. Each call goes on from the one before, so ask in ascending order. */
export function positionsIn(text: string): (index: number) => { line: number; column: number } {
  const breaks = /\r\n?|\n/g;
  let next = breaks.exec(text);
  let line = 1;
  let lineStart = text.startsWith('\uFEFF') ? 1 : 0;
  return (index) => {
    for (; next && breaks.lastIndex <= index; next = breaks.exec(text))
      [line, lineStart] = [line + 1, breaks.lastIndex];
    return { line, column: index - lineStart + 1 };
  };
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** The edits may come in any order, and must not overlap. */
export function applyEdits(text: string, edits: Edit[]): string {
  let [result, done] = ['', 0];
  for (const edit of [...edits].sort((one, other) => one.start - other.start)) {
    result += text.slice(done, edit.start) + edit.text;
    done = edit.end;
  }
  return result + text.slice(done);
}

export const quoteOf = (spelling: string): string => /^["'`]/.exec(spelling)?.[0] ?? '';
