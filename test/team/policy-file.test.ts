import { expect, test } from '@jest/globals';
import { parsePolicyFile } from '../../src/team/policy-file';

const HEAD = 'version: 2\nsigners:\n  - ssh-ed25519 AAAAC3Nz lead@laptop\n';
const rulesOf = (text) => parsePolicyFile(`${HEAD}${text}\n`).rules;
const fieldsOf = (fields) => rulesOf(`rules:\n  - { name: a, effect: deny, ${fields} }`)[0];

test('a file with a BOM, CRLF, a document mark, a quoted version and an anchor reads like a clean one', () => {
  const rules = 'rules:\n- &push { name: a, effect: deny, tool: git } # why\n\n- <<: *push\n  name: b\n';
  expect(parsePolicyFile(`\uFEFF---\n${HEAD.replace('2', '"2"')}${rules}`.replaceAll('\n', '\r\n'))).toEqual({
    version: 2,
    signers: ['ssh-ed25519 AAAAC3Nz'],
    rules: ['a', 'b'].map((name) => ({ name, effect: 'deny', tool: 'git' })),
  });
});

test.each(['', 'rules:', 'rules: []', 'rules:\n  # - { name: a, effect: deny }'])('%j is no rules', (text) => {
  expect(rulesOf(text)).toEqual([]);
});

test.each([
  ['branch: 1.10, profile: 012345678901', { branch: '1.10', profile: '012345678901' }],
  ['tool: Git, kind: AI-Harness, classes: Write', { tool: 'git', kind: 'ai-harness', classes: ['write'] }],
  ['secret: "PROD_*, DB_URL"', { secret: 'PROD_*,DB_URL' }],
  ['secret: [A, B], flags: --force', { secret: 'A,B', flags: ['force'] }],
])('%s is read as meant', (fields, meant) => {
  expect(fieldsOf(fields)).toMatchObject(meant);
});

test.each([
  ['branch: [main, master]', 'rules[0].branch: write one value, and a rule for each'],
  ['branch: ', 'rules[0].branch: give it a value'],
  ['command: push --force', 'rules[0].command[1]: name a flag under `flags`'],
  ['effect: ask', 'keys must be unique at line 5'],
])('%s is refused with its place', (fields, problem) => {
  expect(() => fieldsOf(fields)).toThrow(problem);
});
