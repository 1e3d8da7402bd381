import { jqReadsEnvironment } from './jq';
import type { Condition } from './pack-format';
import type { Parsed } from './parse';

export function holds(condition: Condition, parsed: Parsed): boolean {
  const { flag, operand, maxOperands = Infinity, noFlags } = condition;
  return (
    parsed.operands.length <= maxOperands &&
    (!noFlags || parsed.positions.length + parsed.operands.length === parsed.argumentCount) &&
    (flag === undefined || flag.split(' ').some((name) => flagHolds(condition, parsed.flags.get(name)))) &&
    (operand === undefined || anyMatches(operand, parsed.operands))
  );
}

function flagHolds({ value, test }: Condition, values: string[] | undefined): boolean {
  if (!values) return false;
  return (value === undefined || anyMatches(value, values)) && (!test || values.some(jqReadsEnvironment));
}

function anyMatches(pattern: string, texts: string[]): boolean {
  const expression = new RegExp(pattern, 's');
  return texts.some((text) => expression.test(text));
}
