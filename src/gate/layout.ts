import wrapAnsi from 'wrap-ansi';
import type { CardRow } from './describe';

export interface LaidOutRow extends Pick<CardRow, 'field' | 'label'> {
  lines: string[];
}

const MAX_LINES = 4;
const MAX_COMMAND_LINES = 8;

function wrap(text: string, width: number): string[] {
  return wrapAnsi(text, width, { hard: true }).split('\n');
}

/** As much of a row as fits in that many lines. */
function fit(row: CardRow, width: number, height: number): string[] {
  let lines = wrap(row.text, width);
  for (let length = width * height; lines.length > height && length > 0; length = Math.floor(length * 0.95)) {
    lines = wrap(row.within(length), width);
  }
  return lines.slice(0, height);
}

/**
 * Wraps rows to `width` columns and `height` lines in all. The tallest row gives way first, down to one line, so that
 * none can push another out. With fewer lines than rows, the last rows are left out: the surface must say so.
 */
export function layOut(rows: CardRow[], width: number, height: number): LaidOutRow[] {
  const shares = rows.slice(0, Math.max(height, 0)).map((row) => ({
    row,
    lines: Math.min(wrap(row.text, width).length, row.field === 'command' ? MAX_COMMAND_LINES : MAX_LINES),
  }));
  // The command keeps more room than any other row.
  const bulk = ({ row, lines }: (typeof shares)[number]): number => (lines - 1) / (row.field === 'command' ? 2.5 : 1);
  while (shares.length > 0 && shares.reduce((sum, { lines }) => sum + lines, 0) > height) {
    shares.reduce((tallest, share) => (bulk(share) >= bulk(tallest) ? share : tallest)).lines--;
  }
  return shares.map(({ row, lines }) => ({ field: row.field, label: row.label, lines: fit(row, width, lines) }));
}
