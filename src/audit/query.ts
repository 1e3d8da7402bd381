import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { attempt } from '../diagnostics/error';
import { matchesPattern } from '../policy/pattern';
import { linesNewestFirst } from './segments';
import type { AuditFilter, AuditRow } from './types';

/** A long search must not hold up the shims. */
const ROWS_PER_TURN = 200;

function matches(row: AuditRow, filter: AuditFilter): boolean {
  const text = (): string => [row.tool, ...row.args, row.cwd, row.reason, row.target?.host, row.target?.repo].join(' ');
  return (
    (filter.launcher === undefined || matchesPattern(filter.launcher, row.launcher)) &&
    (['tool', 'class', 'decision', 'by'] as const).every((field) => (filter[field] ?? row[field]) === row[field]) &&
    (filter.search === undefined || text().toLowerCase().includes(filter.search.toLowerCase()))
  );
}

/** Newest first. A damaged line is passed over; `verify` reports it. */
export async function queryAudit(folder: string, filter: AuditFilter): Promise<AuditRow[]> {
  const rows: AuditRow[] = [];
  let seen = 0;
  for (const line of linesNewestFirst(folder)) {
    if (rows.length >= (filter.limit ?? Infinity)) break;
    if (++seen % ROWS_PER_TURN === 0) await yieldToOthers();
    const row = attempt(() => JSON.parse(line) as AuditRow);
    if (!Array.isArray(row?.args)) continue;
    if (filter.since !== undefined && row.time < filter.since) break;
    if (matches(row, filter)) rows.push(row);
  }
  return rows;
}
