import type { Mask } from '../protocol/runner';
import { MIN_SECRET_LENGTH } from './finder';
import { formsOf, LARGE_BYTES } from './forms';
import { maskFor } from './reference';

/** As `od` and Node's `Buffer` print bytes. */
function spacedHex(value: string): string[] {
  if (value.length < MIN_SECRET_LENGTH || value.length > LARGE_BYTES) return [];
  return [
    Buffer.from(value)
      .toString('hex')
      .replace(/..(?=.)/g, '$& '),
  ];
}

/** For `Plan.output`: the runner shows `[CmdWarden: NAME]` for each of these values, in any of its forms. */
export function masksFor(values: Iterable<readonly [name: string, value: string]>): Mask[] {
  return Array.from(values, ([name, value]) => {
    const { exact, wrappable } = formsOf(value);
    return { label: maskFor(name), exact, wrappable: [...wrappable, ...spacedHex(value)] };
  });
}
