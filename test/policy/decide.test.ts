import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { COMMAND_CLASSES } from '../../src/classify/types';
import { decide } from '../../src/policy/decide';
import { narrowRule } from '../../src/policy/narrow-rule';
import { matchesPattern } from '../../src/policy/pattern';
import { sessionCovers } from '../../src/policy/session';
import { EFFECTS, LEVELS } from '../../src/policy/types';

const NOW = Date.parse('2030-01-01');
const here = { host: 'github.com', repo: 'acme/widgets', defaultBranch: 'main' };
const push = (branch, more = {}) => ({
  launcher: 'exe:/a',
  kind: 'ai-harness',
  tool: 'git',
  class: 'write',
  command: ['push'],
  flags: [],
  target: { ...here, branches: [branch].flat() },
  ...more,
});
const policyWith = (rules = [], levels = {}) => ({
  version: 1,
  pins: {},
  launchers: { 'exe:/a': { kind: 'ai-harness', levels } },
  rules: rules.map((rule, index) => ({ id: `r${index}`, ...rule })),
});
const effect = (question, rules, levels) => decide(policyWith(rules, levels), question, NOW).effect;

test.each([
  ['local', 'allow allow allow allow allow'],
  ['read', 'deny allow allow allow ask'],
  ['write', 'deny ask allow allow ask'],
  ['destructive', 'deny ask ask allow ask'],
  ['reveal', 'deny ask ask allow ask'],
  ['unknown', 'deny ask ask allow ask'],
])('%s at deny, read, trusted, full and not enrolled: %s', (commandClass, row) => {
  const question = push('x', { class: commandClass });
  const enrolled = LEVELS.map((level) => effect(question, [], { git: level }));
  expect([...enrolled, effect({ ...question, kind: null })].join(' ')).toBe(row);
});

describe('rules', () => {
  const allow = {
    effect: 'allow',
    tool: 'git',
    command: ['push'],
    classes: ['write'],
    repo: 'acme/*',
    branch: 'agent/*',
  };

  test('an allow rule needs every ref and the class to fit', () => {
    expect(effect(push('agent/a/b'), [allow])).toBe('allow');
    expect(effect(push(['agent/a', 'main']), [allow])).toBe('ask');
    expect(effect(push('*'), [allow])).toBe('ask');
    expect(effect(push('agent/a', { class: 'destructive' }), [allow])).toBe('ask');
    expect(effect(push('agent/a', { target: {} }), [allow])).toBe('ask');
    expect(effect(push('agent/a'), [{ ...allow, expiresAt: '2029-12-31' }])).toBe('ask');
  });

  test('a deny rule needs one ref to fit, and asks where the target cannot be told', () => {
    const [deny, full] = [[{ effect: 'deny', repo: 'acme/widgets', branch: 'main' }], { '*': 'full' }];
    expect(effect(push(['topic', 'main']), deny, full)).toBe('deny');
    expect(effect(push('topic'), deny, full)).toBe('allow');
    expect(effect(push('*'), deny, full)).toBe('ask');
    expect(effect(push('x', { target: {} }), deny, full)).toBe('ask');
  });

  test('the strictest wins, and none lifts the Deny level', () => {
    expect(effect(push('agent/a'), [allow, { effect: 'ask', tool: 'git' }])).toBe('ask');
    expect(effect(push('agent/a'), [allow], { git: 'deny' })).toBe('deny');
  });

  test('only a rule that names the command or the class reaches a local command', () => {
    const reset = push([], { class: 'local', command: ['reset'] });
    expect(effect(reset, [{ effect: 'deny', tool: 'git' }])).toBe('allow');
    expect(effect(reset, [{ effect: 'deny', tool: 'git', command: ['reset'] }])).toBe('deny');
  });

  test("a terminal's --force-with-lease is allowed off the default branch alone", () => {
    const lease = (branch, more) =>
      push(branch, { kind: 'terminal', class: 'destructive', flags: ['force-with-lease'], ...more });
    expect(effect(lease('topic'))).toBe('allow');
    expect(effect(lease('main'))).toBe('ask');
    expect(effect(lease('main', { target: { ...here, defaultBranch: 'decoy', branches: ['main'] } }))).toBe('ask');
    expect(effect(lease('topic', { flags: ['force-with-lease', 'force'] }))).toBe('ask');
    expect(effect(lease('topic', { kind: 'ai-harness' }), [], { git: 'trusted' })).toBe('ask');
    expect(effect(lease('topic'), [], { git: 'read' })).toBe('ask');
  });

  test('adding an ask or deny rule never allows more, whether it is yours or from a team', () => {
    const maybe = (...values) => fc.constantFrom(undefined, ...values);
    const ruleOf = (...effects) =>
      fc.record({
        effect: fc.constantFrom(...effects),
        repo: maybe('acme/*', 'b/c'),
        branch: maybe('main', 'a/*'),
        classes: maybe(['write'], ['read']),
      });
    const questions = fc.tuple(
      fc.constantFrom('main', 'a/b', '*'),
      fc.constantFrom(...COMMAND_CLASSES),
      fc.constantFrom(...LEVELS),
    );
    fc.assert(
      fc.property(
        fc.array(ruleOf(...EFFECTS)),
        ruleOf('ask', 'deny'),
        questions,
        (rules, added, [branch, name, level]) => {
          const rank = (all) => EFFECTS.indexOf(effect(push(branch, { class: name }), all, { git: level }));
          expect(rank([...rules, added])).toBeGreaterThanOrEqual(rank(rules));
          const withTeam = { ...policyWith(rules, { git: level }), team: { rules: [{ id: 'team:a', ...added }] } };
          expect(EFFECTS.indexOf(decide(withTeam, push(branch, { class: name }), NOW).effect)).toBe(
            rank([...rules, added]),
          );
        },
      ),
      { seed: 7, numRuns: 1000 },
    );
  });
});

test('a session covers its repository for gh and git, but no riskier class, other repository or default branch', () => {
  const granted = push('topic');
  expect(sessionCovers(granted, push('other'))).toBe(true);
  expect(sessionCovers(granted, push([], { tool: 'gh', command: ['issue', 'create'] }))).toBe(true);
  expect(sessionCovers(granted, push([], { class: 'read' }))).toBe(true);
  for (const name of ['destructive', 'reveal', 'unknown'])
    expect(sessionCovers(granted, push('topic', { class: name }))).toBe(false);
  for (const branch of ['main', '*']) expect(sessionCovers(granted, push(branch))).toBe(false);
  expect(sessionCovers(granted, push('topic', { target: { host: 'github.com', repo: 'acme/other' } }))).toBe(false);
  expect(sessionCovers(granted, push('topic', { target: { host: 'github.com' } }))).toBe(false);
  expect(sessionCovers(push('main'), push('main'))).toBe(true);
  expect(sessionCovers(push([], { class: 'read' }), push('topic'))).toBe(false);
});

test('a saved answer allows the same again, and no other way to do harm', () => {
  const forced = push('topic', { class: 'destructive', flags: ['force', 'quiet'] });
  const saved = [narrowRule(forced)];
  expect(effect({ ...forced, flags: ['force'] }, saved)).toBe('allow');
  expect(effect({ ...forced, flags: ['force', 'delete'] }, saved)).toBe('ask');
  expect(effect(push('other', { class: 'destructive', flags: ['force'] }), saved)).toBe('ask');
  expect(narrowRule(push('*', { class: 'destructive' }))).toBeUndefined();
});

test.each([
  ['a*b*c', 'abc', true],
  ['a*a', 'a', false],
  ['a.b', 'axb', false],
  ['*', '', true],
  ['agent/*', 'agents/x', false],
])('the pattern %s against %s is %s', (pattern, text, expected) => {
  expect(matchesPattern(pattern, text)).toBe(expected);
});
