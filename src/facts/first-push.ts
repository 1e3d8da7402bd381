import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { linesNewestFirst } from '../audit/segments';
import type { AuditRow } from '../audit/types';
import type { Target } from '../classify/types';
import { attempt } from '../diagnostics/error';

const ROWS_PER_TURN = 1000;

/** Whether the audit log has no earlier push to this repository. It gives up, with no fact, when `signal` fires. */
export async function firstPush(auditFolder: string, { host, repo }: Target, signal: AbortSignal): Promise<string[]> {
  if (repo === undefined) return [];
  let seen = 0;
  for (const line of linesNewestFirst(auditFolder)) {
    if (++seen % ROWS_PER_TURN === 0) await yieldToOthers(undefined, { signal });
    const row = line.includes('"command":["push"]') ? attempt(() => JSON.parse(line) as AuditRow) : undefined;
    const pushed = row?.decision === 'allow' && row.class !== 'read';
    if (pushed && row.target?.host === host && row.target?.repo === repo) return [];
  }
  return ['first push to this repository'];
}
