import { stripVTControlCharacters } from 'node:util';
import { expect, test } from '@jest/globals';
import { table, toJson } from '../../src/cli/format';
import { describeRuleWithEnd, ruleTerms } from '../../src/cli/rules';
import { nearestCommand } from '../../src/cli/usage';

test('a table aligns its columns and escapes its cells', () => {
  const rows = [
    ['a\x1b', 'b'],
    [{ text: 'c\n', style: 'dim' }, 'd'],
  ];
  expect(table(rows).map(stripVTControlCharacters)).toEqual(['a\\u{1b}  b', 'c\\n      d']);
});

test('JSON holds no invisible character, and reads back the same', () => {
  const value = { text: 'é😀\u202e\x9b\x7f\u{e0041}\n' };
  expect(toJson(value)).toBe('{"text":"é😀\\u202e\\u009b\\u007f\\udb40\\udc41\\n"}');
  expect(JSON.parse(toJson(value, 2))).toEqual(value);
});

test.each([
  ['whomai', 'whoami'],
  ['hardn gh git', 'harden'],
  ['unhardn', 'unharden'],
  ['policy lsit', 'policy list'],
  ['enrol', 'policy enroll'],
  ['dney', 'deny'],
  ['zzzzz', undefined],
])('`cw %s` suggests %s', (typed, meant) => {
  const commands = ['whoami', 'harden', 'unharden', 'policy', 'policy list', 'policy enroll', 'policy deny', 'deny'];
  expect(nearestCommand(typed.split(' '), commands)).toBe(meant);
});

test('words and flags become a rule', () => {
  const flags = { kind: 'ai-harness', repo: 'Acme/*', branch: 'Fix/*', flag: ['--force'], for: '2h' };
  expect(ruleTerms('allow', ['git', 'push'], flags, 0)).toEqual({
    effect: 'allow',
    kind: 'ai-harness',
    tool: 'git',
    command: ['push'],
    flags: ['force'],
    repo: 'acme/*',
    branch: 'Fix/*',
    expiresAt: '1970-01-01T02:00:00.000Z',
  });
  expect(describeRuleWithEnd(ruleTerms('deny', ['*'], { class: ['reveal'], key: 'exe:*' }))).toBe(
    'any tool (reveal) by exe:*',
  );
});

test('an empty value or a flag among the words never widens a rule', () => {
  expect(() => ruleTerms('allow', ['git'], { key: '' })).toThrow('is empty');
  expect(() => ruleTerms('allow', [''], {})).toThrow('is empty');
  expect(() => ruleTerms('allow', ['git', 'push', '-f'], {})).toThrow('not a command word');
});
