import { describe, expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { attempt } from '../../src/diagnostics/error';
import { Screen, startDisplay, startKeyring, waitFor, worlds, World } from '.';

const startWorld = worlds();

function commandLinesWith(text: string) {
  const lines = readdirSync('/proc').map((pid) => attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')));
  return lines.filter((line) => line?.includes(text));
}

describe.each([
  ['as isolated as the machine allows', {}],
  ['without namespaces', { namespaces: false }],
])('a world %s', (_name, options) => {
  test('gives commands their input, folder and environment, and nothing of the tests', async () => {
    const world = await startWorld(options);
    const outcome = await world.terminal.sh('cat; pwd; echo "$A$JEST_WORKER_ID" >&2; exit 3', {
      input: 'é\n',
      env: { A: 'set' },
      cwd: world.mkdir('folder'),
    });
    expect(outcome).toEqual({ status: 3, signal: null, stdout: `é\n${world.home}/folder\n`, stderr: 'set\n' });
    expect(await world.terminal.ok('id -u')).toBe(String(world.isolation.uid ?? process.getuid!()));
  });

  test('ends a detached process and removes its files', async () => {
    const world = await World.start(options);
    const file = world.write('followed', '');
    try {
      await world.harness().ok(`(setsid env -i tail -f ${file} >/dev/null 2>&1 &)`);
      await waitFor('the detached process', () => commandLinesWith(`tail\0-f\0${file}`).length);
    } finally {
      await world.stop();
    }
    expect(commandLinesWith(world.root)).toEqual([]);
    expect(existsSync(world.root)).toBe(false);
  });

  test('has a keyring and a display when asked', async () => {
    const world = await startWorld(options);
    await Promise.all([startKeyring(world), startDisplay(world)]);
    await world.terminal.ok('secret-tool store --label=L service rig', { input: 'dummy' });
    expect(await world.terminal.ok('secret-tool lookup service rig')).toBe('dummy');
    expect(await world.terminal.ok('xdotool getdisplaygeometry')).toBe('1280 800');
  });
});

test('a world has namespaces of its own wherever the machine grants them', async () => {
  const asUser = process.getuid!() === 0 ? [] : ['-Uc'];
  const areGranted = spawnSync('unshare', [...asUser, '-pnf', '--mount-proc', 'true']).status === 0;
  const world = await startWorld({ namespaces: true });
  for (const link of ['/proc/self/ns/pid', '/proc/self/ns/net']) {
    expect((await world.terminal.ok(`readlink ${link}`)) !== readlinkSync(link)).toBe(areGranted);
  }
});

test('a command is a child of its launcher, and the harness of the terminal', async () => {
  const world = await startWorld();
  const harness = world.harness();
  const [parent, grandparent] = (await harness.ok('echo $PPID $(cut -d" " -f4 /proc/$PPID/stat)'))
    .split(' ')
    .map(Number);
  expect([parent, grandparent]).toEqual([harness.process.pid, world.terminal.process.pid]);
});

test('a waiting command can be watched, fed and killed', async () => {
  const world = await startWorld();
  const command = world.terminal.start('echo waiting >&2; exec cat', { input: null });
  await command.waitForStderr('waiting');
  command.write('fed');
  await command.waitForStdout('fed');
  command.kill('SIGINT');
  expect(await command.done).toMatchObject({ status: null, signal: 'SIGINT' });
  await expect(command.waitForStderr('never')).rejects.toThrow('ended without');
});

test('a snapshot shows a change, and a token is found in any spelling', async () => {
  const world = await startWorld();
  const { token } = world.github;
  const before = world.snapshot();
  expect(world.filesHolding(token)).toEqual([]);
  const files = ['a', 'ab', 'abc'].map((user) => world.write(`out/${user}`, btoa(`${user}:${token}`)));
  expect(world.filesHolding(token).sort()).toEqual(files);
  expect(world.snapshot()).not.toEqual(before);
  expect(world.snapshot(['out'])).toEqual(before);
});

test('a screen is a real terminal under the terminal launcher', async () => {
  const world = await startWorld();
  const screen = await Screen.open(world);
  await screen.type('tty; tr "\\0" " " < /proc/$PPID/cmdline');
  await screen.waitFor(world.terminal.script);
  expect(await screen.text()).toMatch(/^\/dev\/pts\/\d+$/m);
});
