import type { AuditRow } from '../audit/types';
import { decide } from './decide';
import { narrowRule } from './narrow-rule';
import type { Policy, Question, RuleTerms } from './types';

export interface Suggestion {
  rule: RuleTerms;
  approvals: number;
}

const MIN_APPROVALS = 3;

/** Rules for what the person keeps approving and has never denied, the most approved first. */
export function suggestRules(rows: AuditRow[], policy: Policy, now: number): Suggestion[] {
  const tallies = new Map<string, Suggestion & { denied: boolean }>();
  for (const row of rows) {
    const { launcher, tool, command, target = {}, flags = [] } = row;
    const kind = policy.launchers[launcher]?.kind ?? null;
    if (row.by !== 'person' || tool === 'cw' || !command) continue;
    // What a harness deletes or reveals is worth a card each time.
    if (kind !== 'terminal' && row.class !== 'read' && row.class !== 'write') continue;
    const question: Question = { launcher, kind, tool, class: row.class, command, flags, target };
    const { effect, rule: deciding } = decide(policy, question, now);
    const rule = effect === 'ask' && !deciding ? narrowRule(question) : undefined;
    if (!rule) continue;
    const tally = tallies.get(JSON.stringify(rule)) ?? { rule, approvals: 0, denied: false };
    tallies.set(JSON.stringify(rule), {
      rule,
      approvals: tally.approvals + 1,
      denied: tally.denied || row.decision === 'deny',
    });
  }
  return [...tallies.values()]
    .filter(({ approvals, denied }) => approvals >= MIN_APPROVALS && !denied)
    .map(({ rule, approvals }) => ({ rule, approvals }))
    .sort((one, other) => other.approvals - one.approvals);
}
