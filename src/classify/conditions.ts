import { jqReadsEnvironment } from './jq';
import type { ClassRule, Condition } from './pack-format';
import type { Parsed } from './parse';

export function applies(rule: ClassRule, parsed: Parsed): boolean {
  const met = (condition: Condition): boolean => holds(condition, parsed);
  return met(rule) && (rule.and ?? []).every(met) && !rule.unless?.some(met);
}

export function holds(condition: Condition, parsed: Parsed): boolean {
  const { flag, operand, at, argument, maxOperands = Infinity, noFlags } = condition;
  return (
    parsed.operands.length <= maxOperands &&
    (!noFlags || parsed.positions.length + parsed.operands.length === parsed.args.length) &&
    (flag === undefined || flag.split(' ').some((name) => flagHolds(condition, parsed.flags.get(name)))) &&
    (operand === undefined ||
      anyMatches(operand, at === undefined ? parsed.operands : parsed.operands.slice(at, at + 1))) &&
    (argument === undefined || anyMatches(argument, parsed.args))
  );
}

function flagHolds({ value, lastValue, test }: Condition, values: string[] | undefined): boolean {
  if (!values) return false;
  return (
    (value === undefined || anyMatches(value, values)) &&
    (lastValue === undefined || anyMatches(lastValue, values.slice(-1))) &&
    (!test || values.some(jqReadsEnvironment))
  );
}

function anyMatches(pattern: string, texts: string[]): boolean {
  const expression = new RegExp(pattern, 's');
  return texts.some((text) => expression.test(text));
}
