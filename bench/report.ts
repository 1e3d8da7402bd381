import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, type } from 'node:os';
import { join } from 'node:path';
import { format } from 'prettier';
import { checkout } from '../test/rig/tools';

export interface Row {
  /** By column heading. */
  cells: Record<string, string>;
  /** A figure that is only reported has none. */
  goal?: { text: string; met: boolean };
  /** What was measured, for the JSON file. */
  samples?: Record<string, number[]>;
}

export interface Table {
  caption: string;
  rows: Row[];
  /** How the manual shows it, as templates. With `together`, only rows with a goal count, and those that meet it merge. */
  brief?: { each: string; figure: string; together?: string };
}

/** `quick` takes few rounds and small sizes, to try the benchmark itself. */
export type Section = (options: { quick: boolean }) => Promise<Table[]>;

export function describeRun(): string {
  const { id } = JSON.parse(readFileSync(join(checkout, 'dist/build.json'), 'utf8')) as { id: string };
  const machine = `${type()} ${process.arch}, ${availableParallelism()} cores of ${cpus()[0]?.model}`;
  return `${machine}, Node ${process.versions.node}, build ${id}, load ${loadavg()[0]!.toFixed(1)} at the start.`;
}

function tableText({ caption, rows }: Table): string {
  const shown = rows.map(({ cells, goal }) => ({
    ...cells,
    Goal: goal?.text ?? 'none',
    Met: goal ? (goal.met ? 'yes' : '**no**') : '',
  })) as Record<string, string>[];
  const headings = Object.keys(shown[0]!);
  const lines = [headings, headings.map(() => '-'), ...shown.map((row) => headings.map((name) => row[name] ?? ''))];
  return `${caption}\n\n${lines.map((line) => `| ${line.join(' | ')} |`).join('\n')}`;
}

export function markdownOf(tables: Table[], run: string): Promise<string> {
  return format([...tables.map(tableText), run].join('\n\n'), { parser: 'markdown' });
}

export function writeIntoManual(section: string, markdown: string, page = 'performance'): void {
  const file = join(checkout, `docs/${page}.md`);
  const [open, close] = [`<!-- bench:${section} -->`, `<!-- /bench:${section} -->`];
  const text = readFileSync(file, 'utf8');
  const [start, end] = [text.indexOf(open), text.indexOf(close)];
  if (start < 0 || end < start) throw new Error(`Add the lines ${open} and ${close} to docs/${page}.md.`);
  writeFileSync(file, `${text.slice(0, start)}${open}\n\n${markdown}\n${text.slice(end)}`);
}
