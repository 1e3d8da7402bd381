// The one table of docs/performance.md, in which each section keeps a few rows.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../test/rig/tools';
import { markdownOf, type Row, type Table, writeIntoManual } from './report';

const MARKER = 'goals';
const CAPTION = 'A range is that of the medians of several cases. A case that misses its goal has a row of its own.';

/** A template's `{Heading}` is that cell, less its quartiles. */
const fill = (template: string, { cells }: Row): string =>
  template.replace(/\{(.+?)\}/g, (_, heading: string) => cells[heading]?.replace(/ \(\S+ to \S+\)/, '') ?? '');

function briefRows(section: string, { brief, rows }: Table): Row[] {
  if (!brief) return [];
  const line = (Measure: string, Figure: string, { goal }: Row): Row => ({
    cells: { Section: section, Measure, Figure },
    goal,
  });
  const { each, together, figure } = brief;
  const met = together ? rows.filter(({ goal }) => goal?.met) : [];
  const apart = together ? rows.filter(({ goal }) => goal?.met === false) : rows;
  const ranges = [...new Set(met.map(({ goal }) => goal!.text))].map((text) => {
    const cases = met.filter(({ goal }) => goal!.text === text);
    const figures = cases.map((row) => fill(figure, row)).sort((one, other) => parseFloat(one) - parseFloat(other));
    const [least, most] = [figures[0]!, figures.at(-1)!];
    const measure = cases.length > 1 ? `${fill(together!, cases[0]!)}, ${cases.length} cases` : fill(each, cases[0]!);
    return line(measure, least === most ? most : `${least.split(' ')[0]} to ${most}`, cases[0]!);
  });
  return [...ranges, ...apart.map((row) => line(fill(each, row), fill(figure, row), row))];
}

function rowsInManual(): Row[] {
  const text = readFileSync(join(checkout, 'docs/performance.md'), 'utf8').split(`<!-- bench:${MARKER} -->`)[1] ?? '';
  return [...text.matchAll(/^\| ([a-z]+) +\|(.+)\|$/gm)].map(([, Section = '', rest = '']) => {
    const [Measure = '', Figure = '', goal = '', met] = rest.split('|').map((cell) => cell.trim());
    return { cells: { Section, Measure, Figure }, goal: met ? { text: goal, met: met === 'yes' } : undefined };
  });
}

/** Replaces the rows of one of `sections`. */
export async function writeSection(sections: string[], name: string, tables: Table[], run: string): Promise<void> {
  const before = rowsInManual();
  const rows = sections.flatMap((section) =>
    section === name
      ? tables.flatMap((table) => briefRows(name, table))
      : before.filter(({ cells }) => cells.Section === section),
  );
  writeIntoManual(MARKER, await markdownOf([{ caption: CAPTION, rows }], `Last measured on ${run}`));
}
