import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, waitFor, type World, worlds } from '../../rig';
import { agentPid, expectRefusal, hardened, shimOf } from './support';

const startWorld = worlds('all');
let world: World;

beforeAll(async () => {
  world = await hardened(await startWorld());
});

afterEach(async () => {
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
});

/** A verb on the runner's own list, and two commands that take the classifier. */
const LOCAL = 'git log -1 --format=%s && git -C . branch --show-current && gh config get git_protocol';
const WORKED = { status: 0, stdout: 'Add a feature\nfeature\nhttps\n', stderr: '' };

test('with the vault locked', async () => {
  await world.terminal.ok('cw lock');
  expect(await world.terminal.sh(LOCAL)).toMatchObject(WORKED);
  for (const line of ['gh pr list', 'git push', 'git fetch']) expectRefusal(await world.terminal.sh(line), 'CW_LOCKED');
});

test('with the agent stopped by a signal', async () => {
  const pid = await agentPid(world);
  await world.system.ok(`kill -STOP ${pid}`);
  const large = `git log -1 --format=%s -- . ${'$(head -c 100000 /dev/zero | tr "\\0" x) '.repeat(6)}`;
  const outcomes = await Promise.all([LOCAL, large].map((line) => world.terminal.sh(line)));
  await world.system.ok(`kill -CONT ${pid}`);
  expect(outcomes).toMatchObject([WORKED, { status: 0, stdout: 'Add a feature\n' }]);
});

test('a request that a dying agent never read goes to the next one', async () => {
  const pid = await agentPid(world);
  const queued = async () => Number((await world.system.sh(`grep -c ' 02  *0 .*/agent.sock$' /proc/net/unix`)).stdout);
  await world.system.ok(`kill -STOP ${pid}`);
  const [shim, cli] = ['gh pr list', 'cw whoami'].map((line) => world.terminal.start(line));
  await waitFor('both connections', async () => (await queued()) >= 2).finally(() =>
    world.system.ok(`kill -KILL ${pid}`),
  );
  expectRefusal(await shim.done, 'CW_LOCKED');
  expect(await cli.done).toMatchObject({ status: 0, stderr: '' });
});

test("a cleared environment works, and does not make the agent forget the person's proxy", async () => {
  const harness = await world.enroll(world.harness());
  await world.terminal.ok('gh api user');
  await world.terminal.ok(['env', '-i', shimOf(world, 'git'), 'status']);
  expect(await harness.ok(['env', '-i', shimOf(world, 'gh'), 'api', 'user', '-q', '.login'])).toBe('tester');
  await harness.ok(['env', '-i', shimOf(world, 'git'), 'fetch']);
});

test('with an agent that cannot start', async () => {
  await world.terminal.ok('cw agent stop');
  const file = join(world.paths.runtime, 'current/agent.mjs');
  const code = world.read(file);
  world.write(file, 'throw new Error("damaged");');
  const local = await world.terminal.sh(['env', '--ignore-signal=CHLD', 'git', '-C', '.', 'branch', '--show-current']);
  const outcomes = [await world.terminal.sh(LOCAL), await world.terminal.sh('gh pr list')];
  world.write(file, code);
  expect([local, outcomes[0]]).toMatchObject([{ stdout: 'feature\n' }, WORKED]);
  expectRefusal(outcomes[1], 'CW_NO_AGENT');
});

test('with a read-only home, which is named as the cause', async () => {
  await world.terminal.ok(`cw agent stop && chmod -R a-w ${world.paths.root}`);
  const [local, ...refused] = await Promise.all(
    [LOCAL, 'gh pr list', 'cw whoami'].map((line) => world.terminal.sh(line)),
  );
  await world.terminal.ok(`chmod -R u+w ${world.paths.root}`);
  expect(local).toMatchObject(WORKED);
  for (const { stderr } of refused) expect(stderr).toMatch(/^CmdWarden: CW_STORAGE: .*run is read-only/);
});

test.each([
  ['hides the socket', () => ['--unshare-pid', '--proc', '/proc', '--tmpfs', world.paths.run], false],
  ['has a read-only HOME', () => ['--ro-bind', world.home, world.home], true],
])('in a sandbox that %s', async (_, options, stopsAgent) => {
  if (stopsAgent) await world.terminal.ok('cw agent stop');
  const inside = (line: string) => world.terminal.sh(['bwrap', '--dev-bind', '/', '/', ...options(), 'sh', '-c', line]);
  expect(await inside(LOCAL)).toMatchObject(WORKED);
  for (const line of ['gh pr list', 'git push']) expectRefusal(await inside(line), 'CW_SANDBOXED');
  expect((await inside(`${world.real.git} ls-remote`)).stderr).toContain('CW_SANDBOXED');
  if (stopsAgent) expect((await world.terminal.sh('cw agent status --json')).stdout).toMatch(/"running": ?false/);
  else expect((await inside(`git push; ls -A ${world.paths.run}`)).stdout).toBe('');
});
