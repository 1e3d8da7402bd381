import { expect, test } from '@jest/globals';
import { withNamesMeant } from '../../src/policy/rule-names';

const meant = (line: string, terms: object) => {
  const [tool, ...command] = line.split(' ');
  return withNamesMeant({ effect: 'deny', tool, command, ...terms });
};

test.each([
  ['git push', { flags: ['froce'] }, 'git push has no flag --froce'],
  ['gh pr', { withoutFlags: ['admn'] }, 'gh pr has no flag --admn'],
  ['git push', { flags: ['no-force'] }, 'only turns --force off'],
  ['git push', { repo: 'github.com/acme/widgets' }, 'has no host in it'],
  ['git push', { launcher: 'harness:clade' }, 'no harness named clade'],
])('a rule for %s with %j, which could never match, is refused', (line, terms, message) => {
  expect(() => meant(line, terms)).toThrow(message);
});

test.each([
  ['git push', { flags: ['force', 'no-verify'], repo: 'acme/widgets.js' }],
  ['git push', { host: 'gitlab.com', repo: 'my.group/app' }],
  ['git reset', { flags: ['hard'], launcher: 'harness:*' }],
  ['gh pr', { flags: ['admin'], launcher: 'harness:vscode@exe:/usr/bin/code' }],
  ['aws s3 rm', { flags: ['recursive'], launcher: 'harness:detached' }],
  ['npm publish', { flags: ['tag'] }],
  ['proxy GET', { flags: ['websocket'] }],
])('a rule for %s with %j stays as it is', (line, terms) => expect(meant(line, terms)).toMatchObject(terms));

test("a harness's other name means the harness", () => {
  expect(meant('git push', { launcher: 'harness:claude' }).launcher).toBe('harness:claude-code');
});
