import { realpathSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { PASSPHRASE, worlds } from '../../rig';
import { answered, cardsShown, expectRefusal, hardened, replaceTool, shimOf } from './support';

const startWorld = worlds();

test('with no real tool, or one that leads back to the shim, there is one error and status 127', async () => {
  const world = await hardened(await startWorld());
  const shim = shimOf(world, 'gh');
  const env = { PATH: `${world.paths.bin}:${world.paths.bin}/:${world.bin}` };
  const expectNoTool = async (...commands: string[][]) => {
    for (const args of commands) {
      const outcome = await world.terminal.sh([shim, ...args], { env });
      expectRefusal(outcome, 'CW_NO_TOOL', 127);
      expect(outcome.stderr.match(/CmdWarden: /g)).toHaveLength(1);
    }
  };
  const both = [['--version'], ['pr', 'list']];
  for (const wrapper of ['exec gh "$@"', 'gh "$@"; exit']) {
    replaceTool(world, 'gh', wrapper);
    await expectNoTool(...both);
  }
  rmSync(world.real.gh);
  await expectNoTool(...both);
  symlinkSync(shim, world.real.gh);
  await expectNoTool(...both);
  await world.terminal.ok('cw agent stop');
  Object.assign(env, { SANDBOX_RUNTIME: '1' });
  await expectNoTool(['version']);
});

test('a changed binary runs sealed, and gets a value only after one card that shows old and new', async () => {
  const world = await hardened(await startWorld());
  const { terminal } = world;
  await terminal.ok('cw policy allow gh auth token');
  const hash = async () => (await terminal.ok(['sha256sum', world.real.gh])).slice(0, 12);
  const [old, gh] = [await hash(), realpathSync(world.real.gh)];
  replaceTool(world, 'gh', `exec ${gh} "$@"`);
  await terminal.ok('gh pr list && gh auth status && gh auth switch');
  expectRefusal(await terminal.sh('gh auth login --with-token'), 'CW_PIN_CHANGED');

  await world.watchGate();
  const waiting = terminal.start('gh auth token');
  expect(JSON.stringify(await world.waitForCard())).toMatch(new RegExp(`${old}.*${await hash()}`));
  replaceTool(world, 'gh', `exec ${gh} "$@" # swapped behind the card`);
  expectRefusal(await answered(world, waiting), 'CW_RETRY');

  expect((await answered(world, terminal.start('gh auth token'))).stdout.trim()).toBe(world.github.token);
  expect(await terminal.sh('gh auth token')).toMatchObject({ status: 0, stderr: '' });
});

test('an upgrade that the user cannot write is pinned again silently', async () => {
  const world = await startWorld();
  rmSync(world.real.git);
  await hardened(world);
  await world.terminal.ok('cw policy allow git credential fill && cw agent stop');
  // In this mount namespace, another of the system's programs has taken git's place.
  const upgraded = 'bwrap --unshare-user --uid 1000 --dev-bind / / --ro-bind /usr/bin/echo /usr/bin/git'.split(' ');
  const line = `echo ${PASSPHRASE} | cw unlock --stdin >&2 && git credential fill; cw agent stop >&2`;
  const outcome = await world.system.sh([...upgraded, 'node', world.terminal.script, 'sh', '-c', line]);
  expect(outcome).toMatchObject({ stdout: 'credential fill\n' });
  const [hash] = (await world.system.ok('sha256sum /usr/bin/echo')).split(' ');
  expect(JSON.parse(world.read(world.paths.policy)).pins.git.sha256).toBe(hash);
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  expect(await cardsShown(world)).toEqual([]);
});

test.each([
  ['spaces, quotes and other letters', `it's "my" hömé $HOME`],
  ['a path too long for a socket', 'long-'.repeat(30)],
])('a home with %s works', async (_, name) => {
  const world = await startWorld();
  world.paths = await world.newHome(name);
  world.env.CW_HOME = world.paths.root;
  await hardened(world);
  delete world.env.CW_HOME;
  await world.terminal.ok(
    'git commit -q --allow-empty -m More && git push && gh pr create -t T -b B && gh auth status',
  );
  expect(world.github.pullRequests).toHaveLength(1);
  expect((await world.terminal.sh([world.real.git, 'fetch'])).stderr).toContain('CW_NO_GATE');
});
