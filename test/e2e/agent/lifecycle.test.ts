import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { PASSPHRASE, waitFor } from '../../rig';
import { gatedWorlds, refusedWith } from '../gate/setup';
import { agentPid, ended } from '../shim/support';

const start = gatedWorlds();
const agents = async (world) =>
  (await world.system.sh(['pgrep', '-f', `agent.mjs ${world.paths.root}`])).stdout.split('\n').filter(Boolean);

/** As a new release does: the package's build gets another id. */
function upgradePackage(world, id) {
  const file = `${world.packageDir}/dist/build.json`;
  const build = JSON.parse(world.read(file));
  rmSync(file);
  world.write(file, JSON.stringify({ ...build, id }));
  return `${world.bin}/cw`;
}

test('however many shims race, after a stop or a crash, one agent serves them all', async () => {
  const { world, terminal, harness } = await start();
  for (const end of ['cw agent stop', 'kill -KILL $PID']) {
    const pid = await agentPid(world);
    await terminal.ok(end, { env: { PID: `${pid}` } });
    // Its socket lasts until its last thread has gone.
    await waitFor('its end', async () => (await world.system.sh(`test -e /proc/${pid}`)).status !== 0);
    const outcomes = await Promise.all(
      Array.from({ length: 20 }, (_, n) => (n % 2 ? terminal : harness).sh('gh api user')),
    );
    // Only an agent that answers knows that the vault is locked.
    expect(outcomes).toMatchObject(outcomes.map(() => refusedWith('CW_LOCKED')));
    expect(await agents(world)).toHaveLength(1);
  }
  await terminal.ok('cw unlock --stdin && gh api user && cw audit verify', { input: PASSPHRASE });
  expect((await world.cwJson('audit --tool gh --decision deny')).length).toBe(40);
});

test('an upgrade hands over the open vault, and turns no command away', async () => {
  const { world, terminal, harness } = await start();
  const before = await world.cwJson('agent status');
  const cw = upgradePackage(world, 'next');
  await harness.ok(`${cw} whoami`);
  expect(await world.cwJson('agent status')).toMatchObject({ pid: before.pid, build: before.build });

  // A refusal needs the open vault and writes a row, but opens no run that would put the upgrade off.
  await terminal.ok('cw policy deny gh repo view');
  const busy = harness.start('until [ -e ~/done ]; do gh repo view acme/widgets; done');
  await busy.waitForStderr('CW_POLICY');
  await terminal.ok(`${cw} whoami`);
  await waitFor('the new build', async () => (await world.cwJson('agent status')).build === 'next');
  world.write('done', '');
  const codes = (await busy.done).stderr.match(/CW_\w+/g);
  expect(new Set(codes)).toEqual(new Set(['CW_POLICY']));
  expect(await world.cwJson('audit --decision deny')).toHaveLength(codes.length);
  await ended(world, before.pid);
  expect(await agents(world)).toHaveLength(1);
  await terminal.ok('gh api user && cw audit verify');
});

test('an upgrade waits for a command that is running', async () => {
  const { world, terminal, github } = await start();
  let answer;
  github.route({ path: '/slow' }, () => new Promise((resolve) => (answer = resolve)));
  const slow = terminal.start('gh api slow --jq .state');
  await waitFor('the request', () => answer);
  await terminal.ok(`${upgradePackage(world, 'next')} whoami`);
  expect((await world.cwJson('agent status')).build).not.toBe('next');
  answer({ json: { state: 'whole' } });
  expect(await slow.done).toMatchObject({ status: 0, stdout: 'whole\n' });
  await waitFor('the new build', async () => (await world.cwJson('agent status')).build === 'next');
});

test('a build that does not load replaces nothing, now or when a shim next starts the agent', async () => {
  const { world, terminal } = await start();
  const { build } = await world.cwJson('agent status');
  const cw = upgradePackage(world, 'broken');
  rmSync(`${world.packageDir}/dist/agent.mjs`);
  world.write(`${world.packageDir}/dist/agent.mjs`, 'throw new Error("broken");'.padEnd(1e6));
  await terminal.ok(`${cw} whoami && gh api user`);
  expect(await terminal.sh('cw agent stop && gh api user')).toMatchObject(refusedWith('CW_LOCKED'));
  expect(await world.cwJson('agent status')).toMatchObject({ build });
});

/** Runs in the world, as text: sends standard input to the agent, and prints its answer. */
const SEND = `const socket = require('net').connect('agent.sock').on('error', () => {});
  process.stdin.pipe(socket, { end: process.argv[1] === 'cut' }).pipe(process.stdout); socket.on('close', () => process.exit())`;

test('a garbled or oversized message gets a coded error, and the agent goes on', async () => {
  const { world, terminal } = await start();
  const pid = await agentPid(world);
  const frame = (changes) => `${JSON.stringify({ method: 'status', params: {}, cwd: '/', env: {}, ...changes })}\n`;
  const send = async (source, input, end = '') =>
    JSON.parse(
      (await terminal.sh(`${source} | node -e "$SEND" ${end}`, { cwd: world.paths.run, env: { SEND }, input })).stdout,
    );
  const garbled = [
    '\n',
    'null\n',
    '\0\u00ff{{{\n',
    `${'['.repeat(100)}\n`,
    frame({ method: 'constructor' }),
    frame({ method: '__proto__.x' }),
    frame({ method: 'slots.constructor' }),
    frame({ env: { PATH: 1 } }),
    frame({ method: 'run', params: { tool: 'gh', args: 'auth token' } }),
    frame({ method: 'unlock', params: { passphrase: null } }),
    frame({ method: 'slots.add', params: { kind: 'other' } }),
  ];
  const answers = await Promise.all(garbled.map((input) => send('cat', input)));
  expect(answers.map(({ error }) => error?.code)).toEqual(garbled.map(() => 'CW_PROTOCOL'));
  expect(await send('cat', '{"method":"sta', 'cut')).toMatchObject({ error: { code: 'CW_PROTOCOL' } });
  expect(await send('head -c 9000000 /dev/zero')).toMatchObject({ error: { code: 'CW_LIMIT' } });
  expect(await send('cat', frame({}).replace('\n', '\r\n'))).toMatchObject({ result: { pid, vault: 'unlocked' } });
  await terminal.ok('gh api user');
});
