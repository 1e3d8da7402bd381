import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { attempt } from '../diagnostics/error';
import { linesOf, segments } from './segments';
import type { AuditRow } from './types';

/** Above the longest row, and below what collectors take in one request. */
const BATCH_BYTES = 1024 * 1024;

/** Enough for the hash that ends a row. */
const ENDING_BYTES = 80;

/** A place between two rows. */
export interface Position {
  segment: string;
  offset: number;
  /** The bytes before it, which tell a segment from one of the same name in a log that was started anew. */
  ending: string;
}

function bytesAt(path: string, start: number, length: number): Buffer {
  const block = Buffer.alloc(length);
  const fd = openSync(path, 'r');
  try {
    return block.subarray(0, readSync(fd, block, 0, length, start));
  } finally {
    closeSync(fd);
  }
}

function positionAt(path: string, offset: number): Position {
  const length = Math.min(offset, ENDING_BYTES);
  return { segment: basename(path), offset, ending: bytesAt(path, offset - length, length).toString('latin1') };
}

/** The next rows after a position, oldest first, and the position after them. Undefined at the end of the log. */
export function rowsAfter(folder: string, position?: Position): { rows: AuditRow[]; end: Position } | undefined {
  const files = segments(folder);
  const current = files.findIndex(
    (path) => basename(path) === position?.segment && positionAt(path, position.offset).ending === position.ending,
  );
  for (const [index, path] of files.entries()) {
    if (index < current) continue;
    const start = index === current ? position!.offset : 0;
    const block = bytesAt(path, start, Math.min(BATCH_BYTES, statSync(path).size - start));
    if (block.length === 0) continue;
    const length = block.lastIndexOf('\n') + 1 || block.length;
    // A damaged line is passed over; `cw audit verify` reports it.
    const parsed = linesOf(block.subarray(0, length)).map((line) => attempt(() => JSON.parse(line) as AuditRow));
    const rows = parsed.filter((row): row is AuditRow => Array.isArray(row?.args));
    return { rows, end: positionAt(path, start + length) };
  }
  return undefined;
}
