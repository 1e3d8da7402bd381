import { copyFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, type World, worlds } from '../rig';

const SYSTEM_NODES = ['/opt/homebrew/bin/node', '/usr/local/bin/node', '/usr/bin/node'];
const LOCAL = 'git log -1 --format=%s && git -C . branch --show-current';
const REPAIR = /^CmdWarden: CW_NO_AGENT: its Node is gone\. .*`cw doctor --fix`\.\n$/;
const startWorld = worlds('all');
let world: World;

const nvm = (version) => world.path(`.nvm/versions/node/${version}/bin/node`);
const recordedNode = () => JSON.parse(world.read(world.paths.launch)).node;

/** A copy, since Node names itself by its real path. */
function installNode(path) {
  world.mkdir(dirname(path));
  copyFileSync(process.execPath, path);
  return path;
}

/** On a machine whose only Nodes are those that the test installed. */
function onBareMachine(line, ...folders) {
  const present = [process.execPath, ...SYSTEM_NODES].filter((node) => statSync(node, { throwIfNoEntry: false }));
  const covers = present.flatMap((node) => ['--ro-bind', '/dev/null', realpathSync(node)]);
  const PATH = [world.paths.bin, ...folders, world.env.PATH].join(':');
  return world.terminal.sh(['bwrap', '--dev-bind', '/', '/', ...covers, 'sh', '-c', line], { env: { PATH } });
}

beforeAll(async () => {
  world = await startWorld();
  world.login();
  await world.clone({ push: true });
  world.env.PATH = `${dirname(installNode(nvm('v20.20.0')))}:${world.env.PATH}`;
  await world.harden();
  expect(recordedNode()).toBe(nvm('v20.20.0'));
  rmSync(world.path('.nvm/versions/node/v20.20.0'), { recursive: true });
});

// Each test goes on from the one before.
test('a running agent outlives its Node', async () => {
  expect(await world.terminal.ok('git ls-remote origin feature')).toContain('refs/heads/feature');
  await world.terminal.ok('cw agent stop');
});

test('with no Node, or one too old, plain git works and the rest says in one line how to repair it', async () => {
  world.write(nvm('v18.20.0'), '#!/bin/sh\necho v18.20.0\n', 0o755);
  expect(await onBareMachine('git status --short && git log -1 --format=%s')).toMatchObject({
    status: 0,
    stdout: 'Add a feature\n',
  });
  for (const line of ['git push', 'cw doctor'])
    expect(await onBareMachine(line)).toMatchObject({ status: 77, stderr: expect.stringMatching(REPAIR) });
});

test("a Node that is only on the caller's PATH serves local commands, and no shim starts the agent with it", async () => {
  const folder = dirname(installNode(world.path('elsewhere/node')));
  expect(await onBareMachine(LOCAL, folder)).toMatchObject({ status: 0, stdout: 'Add a feature\nfeature\n' });
  expect(await onBareMachine('git push', folder)).toMatchObject({ status: 77, stderr: expect.stringMatching(REPAIR) });
  expect((await onBareMachine('cw agent status --json', folder)).stdout).toMatch(/"running": false/);
});

test("the shims turn to the version manager's newest Node, and cw doctor --fix records it", async () => {
  world.write(nvm('v20.19.0'), '#!/bin/sh\necho v20.19.0\n', 0o755);
  installNode(nvm('v20.100.0'));
  expect((await world.terminal.sh('git push')).stderr).toContain('CW_LOCKED');
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await world.terminal.ok('git commit -qm Again --allow-empty && git push');
  await world.terminal.sh('cw doctor --fix');
  expect(recordedNode()).toBe(nvm('v20.100.0'));
});

test('the repair that the line names works from a Node on PATH', async () => {
  await world.terminal.ok('cw agent stop');
  rmSync(world.path('.nvm'), { recursive: true });
  // The package's cw, since the home's would find this machine's own Node first.
  const repair = `${world.bin}/cw unlock --stdin && ${world.bin}/cw doctor --fix`;
  await world.terminal.sh(repair, { input: PASSPHRASE, env: { PATH: `${world.path('elsewhere')}:${world.env.PATH}` } });
  expect(recordedNode()).toBe(world.path('elsewhere/node'));
  await world.terminal.ok('git push');
});
