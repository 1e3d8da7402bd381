import { expect, test } from '@jest/globals';
import { routeTo } from '../agent/broker/route';
import { createQueue } from '../src/common/queue';
import { userConfig } from '../src/logins/npmrc';

test('a queue runs its actions in order, and goes on after one fails', async () => {
  const inTurn = createQueue();
  const steps = [];
  const slow = inTurn(async () => {
    await new Promise(setImmediate);
    steps.push('slow');
    throw new Error('failed');
  });
  const quick = inTurn(() => steps.push('quick'));
  await expect(slow).rejects.toThrow('failed');
  await quick;
  expect(steps).toEqual(['slow', 'quick']);
});

test('~ stands for a home whose name holds dollar signs', () => {
  const env = { HOME: '/home/a$$b' };
  expect(userConfig(env, '/', '~/npmrc')).toBe('/home/a$$b/npmrc');
  expect(routeTo(new URL('https://example.com'), env, [['http.sslcainfo', '~/ca.pem']]).authorities).toEqual([
    '/home/a$$b/ca.pem',
  ]);
});
