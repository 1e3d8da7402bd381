import type { Environment } from '../classify/types';

/** From `NAME=value` entries. Of a variable that is set twice, programs read the first. */
export function environmentOf(entries: string[]): Environment {
  const env: Environment = {};
  for (const entry of entries) {
    const split = entry.indexOf('=');
    if (split > 0) env[entry.slice(0, split)] ??= entry.slice(split + 1);
  }
  return env;
}
