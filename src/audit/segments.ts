import { closeSync, fstatSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt } from '../diagnostics/error';

const BLOCK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

/** A segment is named after its first row. */
export function segmentPath(folder: string, firstSeq: number): string {
  return join(folder, `${String(firstSeq).padStart(12, '0')}.jsonl`);
}

/** Oldest first. */
export function segments(folder: string): string[] {
  const names = attempt(() => readdirSync(folder)) ?? [];
  return names
    .filter((name) => /^\d{12}\.jsonl$/.test(name))
    .sort()
    .map((name) => join(folder, name));
}

export function firstSeqOf(segment: string): number {
  return parseInt(basename(segment), 10);
}

/** The oldest segments, which must go for the rest to fit in `maxBytes`. The newest always stays. */
export function segmentsOver(maxBytes: number, all: string[]): string[] {
  let total = 0;
  const last = all.findLastIndex((path) => (total += statSync(path).size) > maxBytes);
  return all.slice(0, Math.min(last + 1, all.length - 1));
}

/** Without a byte order mark, line endings or blank lines. */
export function linesOf(bytes: Uint8Array): string[] {
  return new TextDecoder().decode(bytes).split(/\r?\n/).filter(Boolean);
}

/** Reads only as far back as it is asked to. Segments that start at or after row `before` are left out. */
export function* linesNewestFirst(folder: string, before = Infinity): Generator<string> {
  // One for the whole search, since V8 lets dead buffers pile up. It grows for a longer line.
  let block = Buffer.alloc(BLOCK_BYTES);
  for (const path of segments(folder).reverse()) {
    if (firstSeqOf(path) >= before) continue;
    // A long search may find that its last segment was rotated out meanwhile.
    const fd = attempt(() => openSync(path, 'r'));
    if (fd === undefined) continue;
    try {
      for (let end = fstatSync(fd).size; end > 0;) {
        const start = Math.max(0, end - block.length);
        const bytes = block.subarray(0, readSync(fd, block, 0, end - start, start));
        const firstWhole = start === 0 ? 0 : bytes.indexOf(NEWLINE) + 1 || bytes.length;
        if (start > 0 && firstWhole === end - start) block = Buffer.alloc(2 * block.length);
        end = start + firstWhole;
        yield* linesOf(bytes.subarray(firstWhole)).reverse();
      }
    } finally {
      closeSync(fd);
    }
  }
}
