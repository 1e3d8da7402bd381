import { customAlphabet } from 'nanoid';
import { CwError } from '../src/diagnostics/error';
import { isInForce } from '../src/policy/rules';
import type { Rule, RuleTerms } from '../src/policy/types';
import type { Agent } from './agent';

const MAX_RULES = 10_000;

/** For rules, cards and sessions: easy to read out and to type, and never taken for a flag. */
export const newId = customAlphabet('23456789abcdefghjkmnpqrstuvwxyz', 8);

/** Also drops the rules that have expired. */
export function addRules({ store }: Agent, terms: RuleTerms[]): Rule[] {
  const added = terms.map((rule) => ({ id: newId(), ...rule }));
  store.changePolicy((policy) => {
    policy.rules = [...policy.rules.filter(isInForce), ...added];
    if (policy.rules.length > MAX_RULES) throw new CwError('CW_LIMIT', `a policy may have ${MAX_RULES} rules`);
  });
  return added;
}
