import { expect, test } from '@jest/globals';
import { worlds } from '../rig';

const startWorld = worlds();
const STALL = `const agent = require('net').connect(process.argv[1]); agent.write('{"method"'); agent.pipe(process.stdout)`;

test('each request that stalls is refused in its turn, and others are answered meanwhile', async () => {
  const world = await startWorld();
  await world.terminal.ok('cw agent start');
  const stall = () => world.terminal.ok([process.execPath, '-e', STALL, world.paths.socket]);
  const first = stall();
  expect(await world.cwJson('agent status')).toMatchObject({ running: true });
  for (const answer of await Promise.all([first, stall()])) expect(answer).toContain('did not arrive in time');
});
