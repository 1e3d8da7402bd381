import { expect, test } from '@jest/globals';
import { makeKey, withServers } from '../e2e/ssh/support';
import { worlds } from '../rig';
import { ARRANGEMENTS, onKernel, shellUnder } from './kernels';

const startWorld = worlds();

test("inside, CmdWarden's ssh agent signs commits, fetches, and logs in under a session", async () => {
  const world = await startWorld();
  const key = await makeKey(world, '.ssh/id_ed25519', '-t', 'ed25519');
  const { ssh } = await withServers(world, [key]);
  await world.terminal.ok('git init -q --bare ../alpha/repo.git && git init -q work');
  world.cwd = world.path('work');
  await world.harden('git ssh');
  await world.watchGate();
  const signers = world.write('signers', `tester@example.com ${key}`);
  const git = `git -c gpg.format=ssh -c user.signingKey=~/.ssh/id_ed25519 -c gpg.ssh.allowedSignersFile=${signers}`;
  const line = `${git} commit -qS --allow-empty -m Signed; ${git} log -1 --format=%G?; git ls-remote alpha:repo.git
    ${ssh} alpha echo first; ${ssh} alpha echo second`;
  for (const kernel of ARRANGEMENTS) {
    const running = world.terminal.start([...onKernel(world, kernel), ...shellUnder(line)]);
    await running.waitForStderr('waiting for the person');
    await world.terminal.ok(`cw approve ${(await world.waitForCard()).id} --session`);
    expect([kernel.by, await running.done]).toMatchObject([kernel.by, { status: 0, stdout: 'G\nfirst\nsecond\n' }]);
  }
});
