import { expect, test } from '@jest/globals';
import { worlds } from '../rig';

const startWorld = worlds();

test('gh and git work from a home with spaces, other letters and a path too long for a socket', async () => {
  const world = await startWorld();
  world.paths = await world.newHome(`Zoë 中 ${'long '.repeat(25)}home`);
  world.env.CW_HOME = world.paths.root;
  world.login();
  await world.clone();
  await world.harden();
  await world.terminal.ok('git push -u origin feature && gh pr create -t Title -b Body');
  expect(world.github.pullRequests).toHaveLength(1);
  expect(world.filesHolding(world.github.token)).toEqual([]);
});
