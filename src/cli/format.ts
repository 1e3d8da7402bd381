import { styleText } from 'node:util';
import { printable } from '../diagnostics/printable';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Colour goes only to a terminal, and not under NO_COLOR. */
export function paint(style: Style | Style[], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export const EFFECT_STYLES = { allow: 'green', ask: 'yellow', deny: 'red' } as const;

export function done(text: string): string {
  return `${paint('green', '✓')} ${printable(text)}`;
}

export function warned(text: string): string {
  return `${paint('yellow', '!')} ${printable(text)}`;
}

export function failed(text: string): string {
  return `${paint('red', '✗')} ${printable(text)}`;
}

export function hint(text: string): string {
  return paint('dim', printable(text));
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export type Cell = string | { text: string; style: Style };

/** Aligned columns. Every cell is escaped. */
export function table(rows: Cell[][], indent = ''): string[] {
  const cells = rows.map((row) =>
    row.map((cell) =>
      typeof cell === 'string' ? { text: printable(cell), style: undefined } : { ...cell, text: printable(cell.text) },
    ),
  );
  const widths: number[] = [];
  for (const row of cells)
    row.forEach(({ text }, column) => (widths[column] = Math.max(widths[column] ?? 0, text.length)));
  return cells.map((row) => {
    const padded = row.map(
      ({ text, style }, column) =>
        (style && text ? paint(style, text) : text) + ' '.repeat((widths[column] ?? 0) - text.length),
    );
    return `${indent}${padded.join('  ')}`.trimEnd();
  });
}

export function dim(text: string): Cell {
  return { text, style: 'dim' };
}

/** Labels and their values, leaving out those with none. */
export function fields(pairs: [label: string, value: Cell | null | undefined][], indent = ''): string[] {
  return table(
    pairs.flatMap(([label, value]) => (value ? [[dim(label), value]] : [])),
    indent,
  );
}

/** `2027-01-02 17:50:15`, in the local time zone. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

/** JSON that is safe on a terminal too: JSON.stringify leaves bidirectional and C1 control characters as they are. */
export function toJson(value: unknown, indent?: number): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(/[^\n -~]+/g, (text) =>
    [...text].map((point) => (printable(point) === point ? point : point.split('').map(escapeUnit).join(''))).join(''),
  );
}
