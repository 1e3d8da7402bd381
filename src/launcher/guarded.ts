import type { Environment } from '../classify/types';
import { type Harness, HARNESSES } from './harnesses';

/** `cw run` sets it, and then becomes the harness. So that is known by any program's name, and to a restarted agent. */
export const GUARD_VARIABLE = 'CW_GUARD';

export const guardValue = (harness: string, pid: number): string => `${harness}:${pid}`;

/** The harness that `cw run` started as this very process. Its children inherit the variable, but not the pid. */
export function guardedHarness(env: Environment, pid: number): Harness | undefined {
  const value = env[GUARD_VARIABLE];
  return value ? HARNESSES.find(({ id }) => value === guardValue(id, pid)) : undefined;
}
