import { expect, test } from '@jest/globals';
import { narrowed } from '../../src/policy/narrowed';

const asker = { launcher: 'exe:/a', kind: 'ai-harness', tool: 'git', class: 'write' };
const list = () => [
  { id: 'launcher', launcher: 'exe:/a*' },
  { id: 'kind', kind: 'ai-harness' },
  { id: 'tool', tool: 'git' },
  { id: 'class', classes: ['write'] },
  { id: 'repo', repo: 'acme/*' },
];
const ids = (rules) => rules.map(({ id }) => id);

test.each([
  ['launcher', { launcher: 'exe:/b' }],
  ['kind', { kind: 'terminal' }],
  ['tool', { tool: 'gh' }],
  ['class', { class: 'read' }],
  ['repo', {}, 'other/widgets'],
])('the rules kept for one question do not answer for another %s', (field, change, repo = 'acme/widgets') => {
  const rules = list();
  expect(narrowed(rules, asker, 'acme/widgets')).toEqual(rules);
  expect(ids(narrowed(rules, { ...asker, ...change }, repo))).toEqual(ids(rules).filter((id) => id !== field));
  expect(narrowed(rules, asker, 'acme/widgets')).toEqual(rules);
});

test('a rule cannot join a list behind what was kept of it, and counts at once in a new list', () => {
  const rules = list();
  narrowed(rules, asker);
  expect(() => rules.push({ id: 'new' })).toThrow(TypeError);
  expect(ids(narrowed([...rules, { id: 'new' }], asker))).toContain('new');
});
