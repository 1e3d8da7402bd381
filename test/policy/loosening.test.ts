import { expect, test } from '@jest/globals';
import { raisesLevel } from '../../src/policy/loosening';

test.each([
  ['gh', 'read', true],
  ['git', 'read', false],
  ['git', 'trusted', true],
  ['*', 'read', true],
  ['*', 'deny', false],
])('where gh is denied, setting %s to %s loosens policy: %s', (tool, level, loosens) => {
  const policy = { launchers: { key: { kind: 'ai-harness', levels: { gh: 'deny' } } } };
  expect(raisesLevel(policy, 'key', tool, level)).toBe(loosens);
});
