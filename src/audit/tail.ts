import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { attempt } from '../diagnostics/error';
import { linesOf, segments } from './segments';
import type { AuditRow } from './types';

/** Above the longest row, and below what collectors take in one request. */
const BATCH_BYTES = 1024 * 1024;

/** A place between two rows. The inode tells a segment from one of the same name in a log that was started anew. */
export interface Position {
  inode: number;
  offset: number;
}

/** The next rows after a position, oldest first, and the position after them. Undefined at the end of the log. */
export function rowsAfter(folder: string, position?: Position): { rows: AuditRow[]; end: Position } | undefined {
  const files = segments(folder).map((path) => ({ path, stat: statSync(path) }));
  const current = files.findIndex(({ stat }) => stat.ino === position?.inode && stat.size >= position.offset);
  for (const [index, { path, stat }] of files.entries()) {
    const start = index === current ? position!.offset : 0;
    if (index < current || start === stat.size) continue;
    const block = Buffer.alloc(Math.min(BATCH_BYTES, stat.size - start));
    const fd = openSync(path, 'r');
    try {
      readSync(fd, block, 0, block.length, start);
    } finally {
      closeSync(fd);
    }
    const length = block.lastIndexOf('\n') + 1 || block.length;
    // A damaged line is passed over; `cw audit verify` reports it.
    const parsed = linesOf(block.subarray(0, length)).map((line) => attempt(() => JSON.parse(line) as AuditRow));
    const rows = parsed.filter((row): row is AuditRow => Array.isArray(row?.args));
    return { rows, end: { inode: stat.ino, offset: start + length } };
  }
  return undefined;
}
