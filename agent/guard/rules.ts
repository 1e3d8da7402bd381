import { attempt } from '../../src/diagnostics/error';
import { isAlive } from '../../src/platform';
import type { ProcessId } from '../../src/platform/types';
import type { Rule, RuleTerms } from '../../src/policy/types';
import type { Agent } from '../agent';

const CHECK_MS = 500;
/** For a rule whose agent ended before its harness did. */
const LONGEST_MS = 24 * 3600_000;

function hasEnded({ id }: Rule): boolean {
  const [, pid, start] = /^run-(\d+)-(\d+)-\d+$/.exec(id) ?? [];
  return pid !== undefined && !isAlive({ pid: Number(pid), start: Number(start) });
}

export function dropEndedRules({ store }: Agent): void {
  if (!store.policy.rules.some(hasEnded)) return;
  store.changePolicy((policy) => void (policy.rules = policy.rules.filter((rule) => !hasEnded(rule))));
}

/** Rules that last as long as this process does. */
export function addRunRules(agent: Agent, harness: ProcessId, terms: RuleTerms[]): void {
  if (terms.length === 0) return;
  const expiresAt = new Date(Date.now() + LONGEST_MS).toISOString();
  const added = terms.map((rule, index) => ({
    ...rule,
    expiresAt,
    id: `run-${harness.pid}-${harness.start}-${index}`,
  }));
  agent.store.changePolicy(({ rules }) => void rules.push(...added));
  const timer = setInterval(() => {
    // A locked vault's policy cannot change, so it is tried until it can.
    if (!isAlive(harness) && agent.store.unlocked && attempt(() => (dropEndedRules(agent), true))) clearInterval(timer);
  }, CHECK_MS).unref();
}
