import type { Policy, Rule } from './types';

/** The team's, then the person's own. */
export function allRules({ team, rules }: Policy): Rule[] {
  return [...(team?.rules ?? []), ...rules];
}

export function isInForce({ expiresAt }: Rule): boolean {
  return expiresAt === undefined || Date.parse(expiresAt) > Date.now();
}
