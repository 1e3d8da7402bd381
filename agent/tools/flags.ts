import { packFor } from '../../src/classify/packs';
import { lastValue, parse, type Parsed } from '../../src/classify/parse';
import type { Invocation } from '../../src/classify/types';
import type { Plan } from '../../src/protocol/runner';

/** One command's flags are asked for many times. */
const parses = new WeakMap<string[], Parsed>();

/** Gives the value of a long flag as the tool reads its arguments, and an empty text for a switch that is on. */
export function flagsOf({ tool, args }: Pick<Invocation, 'tool' | 'args'>): (name: string) => string | undefined {
  const pack = packFor(tool);
  const parsed = parses.get(args) ?? (pack && parse(pack, args));
  if (parsed) parses.set(args, parsed);
  return (name) => (parsed?.flags.has(name) ? (lastValue(parsed, name) ?? '') : undefined);
}

/** The command line with new values for those of these flags that it has. The last value of a flag wins. */
export function withFlags(invocation: Pick<Invocation, 'tool' | 'args'>, values: Record<string, string>): Plan['argv'] {
  const { tool, args } = invocation;
  const flag = flagsOf(invocation);
  const given = Object.entries(values).filter(([name]) => flag(name) !== undefined);
  if (given.length === 0) return undefined;
  const positions: (string | number)[] = args.map((_, index) => index);
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return [tool, ...positions.toSpliced(end, 0, ...given.map(([name, value]) => `--${name}=${value}`))];
}
