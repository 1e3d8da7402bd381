import { expect, test } from '@jest/globals';
import { worlds } from '../rig';

const startWorld = worlds();

test('git-lfs stops at a login that the server rejects, where it would try for ever', async () => {
  const world = await startWorld();
  world.login();
  await world.clone();
  await world.harden();
  await world.terminal.ok('git lfs install && git lfs track x && echo large > x && git add -A && git commit -qm LFS');
  world.github.accounts.clear();

  const push = world.terminal.start('git lfs push origin feature');
  world.github.route({}, () => void (world.github.requests.length > 50 && push.kill('SIGKILL', { group: true })));
  const { signal, status, stderr } = await push.done;
  expect({ signal, failed: status !== 0 }).toEqual({ signal: null, failed: true });
  expect(stderr).toContain('CW_EXPIRED');
  expect(stderr.match(/CW_EXPIRED/g)!.length).toBeLessThan(10);
});
