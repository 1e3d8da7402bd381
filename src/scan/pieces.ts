import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { encodingOf } from '../env/text-file';

const PIECE_BYTES = 1024 * 1024;
/** Longer than any secret that the patterns know. */
const OVERLAP = 16 * 1024;
const SNIFFED_BYTES = 8000;
const buffer = Buffer.allocUnsafe(PIECE_BYTES);

export interface Piece {
  text: string;
  /** A secret that starts before `from`, or at or after `to`, belongs to a neighbouring piece. */
  from: number;
  to: number;
}

/** A text file of any size in overlapping pieces. A binary file, a pipe or a device gives none. */
export function* piecesOf(path: string): Generator<Piece> {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stat = fstatSync(file);
    if (!stat.isFile()) return;
    let [kept, isWide] = ['', false];
    for (let position = 0; position < stat.size; position += PIECE_BYTES) {
      const bytes = buffer.subarray(0, readSync(file, buffer, 0, PIECE_BYTES, position));
      if (position === 0) isWide = encodingOf(bytes.subarray(0, 2)) === 'utf16le';
      if (position === 0 && !isWide && bytes.subarray(0, SNIFFED_BYTES).includes(0)) return;
      const text = kept + bytes.toString(isWide ? 'utf16le' : 'utf8');
      const isLast = position + PIECE_BYTES >= stat.size;
      yield { text, from: kept.length / 2, to: isLast ? text.length : text.length - OVERLAP };
      kept = isLast ? '' : text.slice(-2 * OVERLAP);
    }
  } finally {
    closeSync(file);
  }
}
