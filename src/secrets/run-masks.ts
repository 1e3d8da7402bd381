import type { Mask } from '../protocol/runner';
import { formsOf } from './forms';
import { maskFor } from './reference';

/** For `Plan.output`: the runner shows `[CmdWarden: NAME]` for each of these values, in any of its forms. */
export function masksFor(values: Iterable<readonly [name: string, value: string]>): Mask[] {
  return Array.from(values, ([name, value]) => ({ label: maskFor(name), ...formsOf(value) }));
}
