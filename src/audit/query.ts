import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { attempt } from '../diagnostics/error';
import { matchesPattern } from '../policy/pattern';
import { linesNewestFirst } from './segments';
import type { AuditFilter, AuditRow } from './types';

/** A long search must not hold up the shims. */
const ROWS_PER_TURN = 200;
/** Rows from while the clock was behind lie among newer ones, so the first old row does not end a search. */
const OLD_ROWS_IN_A_ROW = 1000;
const EXACT_FIELDS = ['tool', 'class', 'decision', 'by'] as const;

function matches(row: AuditRow, filter: AuditFilter): boolean {
  const text = (): string => [row.tool, ...row.args, row.cwd, row.reason, row.target?.host, row.target?.repo].join(' ');
  return (
    (filter.launcher === undefined || matchesPattern(filter.launcher, row.launcher)) &&
    EXACT_FIELDS.every((field) => (filter[field] ?? row[field]) === row[field]) &&
    (filter.search === undefined || text().toLowerCase().includes(filter.search.toLowerCase()))
  );
}

/** Newest first. A damaged line is passed over; `verify` reports it. */
export async function queryAudit(folder: string, filter: AuditFilter, signal?: AbortSignal): Promise<AuditRow[]> {
  const rows: AuditRow[] = [];
  let seen = 0;
  let firstOld: number | undefined;
  // Parsing is most of a search's time. JSON changes no plain word, so a row without it cannot match.
  const word = /[\w./-]+/.exec(filter.search?.toLowerCase() ?? '')?.[0];
  const fields = EXACT_FIELDS.flatMap((field) => (filter[field] ? `"${field}":${JSON.stringify(filter[field])}` : []));
  const mayMatch = (line: string): boolean =>
    fields.every((field) => line.includes(field)) && (!word || line.toLowerCase().includes(word));
  for (const line of linesNewestFirst(folder, filter.before)) {
    if (rows.length >= (filter.limit ?? Infinity)) break;
    if (++seen % ROWS_PER_TURN === 0) await yieldToOthers(undefined, { signal });
    // One row a turn is still read, to notice `since`.
    else if (!mayMatch(line)) continue;
    const row = attempt(() => JSON.parse(line) as AuditRow);
    if (!Array.isArray(row?.args)) continue;
    firstOld = row.time < (filter.since ?? '') ? (firstOld ?? seen) : undefined;
    if (seen - (firstOld ?? seen) >= OLD_ROWS_IN_A_ROW) break;
    if (firstOld !== undefined || row.seq >= (filter.before ?? Infinity)) continue;
    if (matches(row, filter)) rows.push(row);
  }
  return rows;
}
