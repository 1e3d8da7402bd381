import { packFor } from '../../src/classify/packs';
import { lastValue, parse } from '../../src/classify/parse';
import type { Invocation } from '../../src/classify/types';

/** The value of a long flag, as the tool reads its arguments. */
export function flagOf({ tool, args }: Pick<Invocation, 'tool' | 'args'>, name: string): string | undefined {
  const pack = packFor(tool);
  return pack && lastValue(parse(pack, args), name);
}
