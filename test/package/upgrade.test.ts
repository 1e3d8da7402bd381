import { chmodSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { PASSPHRASE, waitFor, worlds } from '../rig';
import { copyPackage } from '../rig/files';

const startWorld = worlds();
const nvm = (node) => `.nvm/versions/node/v${node}.0.0/lib/node_modules/cmdwarden`;

function install(world, folder, id) {
  copyPackage(world.path(folder));
  const file = join(folder, 'dist/build.json');
  const facts = JSON.parse(world.read(file));
  rmSync(world.path(file));
  world.write(file, JSON.stringify({ ...facts, id }));
  return world.path(folder, 'bin/cw.cjs');
}

async function hardenWith(world, cw) {
  await world.terminal.ok([cw, 'unlock', '--stdin'], { input: PASSPHRASE });
  await world.terminal.ok([cw, 'harden', 'git']);
  world.env.PATH = `${world.paths.bin}:${world.env.PATH}`;
}

/** What the shims run, after the launcher has used the home's `cw`. */
async function buildAfterCw(world, launcher = world.terminal) {
  await launcher.ok('cw whoami');
  return JSON.parse(world.read(join(world.paths.runtime, 'current/build.json'))).id;
}

test.each([
  ['another version of Node', nvm(22), nvm(20)],
  ["Homebrew's Cellar", 'brew/Cellar/cmdwarden/0.1.0/libexec', 'brew/Cellar/cmdwarden/0.2.0_1/libexec'],
  ["Scoop's apps", 'scoop/apps/cmdwarden/0.1.0', 'scoop/apps/cmdwarden/0.2.0'],
])("an upgrade in %s takes effect at the person's next cw, and stays", async (_, first, second) => {
  const world = await startWorld();
  await hardenWith(world, install(world, first, 'first'));
  install(world, second, 'second');
  expect(await buildAfterCw(world)).toBe('second');
  await waitFor('the new agent', async () => (await world.cwJson('agent status')).build === 'second');
  rmSync(world.path(second), { recursive: true });
  expect(await buildAfterCw(world)).toBe('second');
});

test('neither a harness nor an install script moves the shims, nor does a package that is only on PATH', async () => {
  const world = await startWorld();
  install(world, nvm(24), 'older');
  await hardenWith(world, install(world, nvm(20), 'first'));
  const local = install(world, 'app/node_modules/cmdwarden', 'local');
  world.mkdir('app/node_modules/.bin');
  await world.system.ok(['ln', '-s', local, world.path('app/node_modules/.bin/cw')]);
  world.env.PATH = world.env.PATH.replace(':', `:${world.path('app/node_modules/.bin')}:`);
  expect(await buildAfterCw(world)).toBe('first');
  expect((await world.terminal.sh('cw doctor')).stdout).toContain('PATH has another build of CmdWarden at ~/app');

  const harness = await world.enroll(world.harness());
  const npm = world.launcher('node_modules/npm/bin/npm-cli.js', { parent: world.terminal });
  install(world, nvm(22), 'second');
  for (const launcher of [harness, npm]) expect(await buildAfterCw(world, launcher)).toBe('first');
  expect(await buildAfterCw(world)).toBe('second');
});

test('what an interrupted install left is never used, and the earlier version goes on', async () => {
  const world = await startWorld();
  await hardenWith(world, install(world, nvm(20), 'first'));
  const cw = install(world, nvm(20), 'second');
  rmSync(world.path(nvm(20), 'dist/offline.mjs'));
  await world.terminal.ok([cw, 'whoami']);
  expect((await world.terminal.sh([cw, 'harden', 'git'])).stderr).toContain('is not a whole build');
  install(world, nvm(22), 'third');
  for (const node of [20, 22]) truncateSync(world.path(nvm(node), 'dist/commands.cjs'), 1000);
  expect(await buildAfterCw(world)).toBe('first');
});

test('a folder that everybody can add to offers no upgrade', async () => {
  const world = await startWorld();
  const cw = install(world, nvm(20), 'first');
  chmodSync(world.path('.nvm/versions/node'), 0o1777);
  await hardenWith(world, cw);
  install(world, nvm(22), 'second');
  expect(await buildAfterCw(world)).toBe('first');
});
