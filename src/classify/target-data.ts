import { shortRef } from '../git/refs';
import { holds } from './conditions';
import { lastValue, type Parsed } from './parse';

/** The repository that the command line names, as typed. */
export function namedRepository(parsed: Parsed): string | undefined {
  const { operand = -1, flag = '' } = parsed.command.target;
  return parsed.operands[operand] || lastValue(parsed, flag) || undefined;
}

export function reachesFurther(parsed: Parsed): boolean {
  return parsed.command.target.unless?.some((condition) => holds(condition, parsed)) ?? false;
}

export function movedRefs(parsed: Parsed, otherwise?: string): string[] | undefined {
  const { refs, refsFlag } = parsed.command.target;
  if (refsFlag && !parsed.flags.has(refsFlag)) return undefined;
  return refs
    ?.split(' ')
    .map((ref) => fillRef(ref, (name) => parsed.operands[Number(name)] ?? lastValue(parsed, name) ?? otherwise));
}

/** Fills the `{name}` parts of a ref. What is not given could be anything. */
export function fillRef(template: string, valueOf: (name: string) => string | undefined): string {
  return shortRef(template.replace(/\{([\w-]+)\}/g, (_, name: string) => valueOf(name) || '*'));
}
