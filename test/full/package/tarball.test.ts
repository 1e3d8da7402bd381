import { cpSync, existsSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { Screen, type World, worlds } from '../../rig';
import { expectMainJob, npm, usePrefix } from './support';

const SECRET = 'a-value-that-only-this-test-knows';
const startWorld = worlds('all');
let world: World;
let packed;
let installed: string;

const inWorld = (line) => world.terminal.ok(`npm --global --offline --no-audit ${line}`);
const factsOf = (dir) => JSON.parse(world.read(join(dir, 'build.json')));

beforeAll(async () => {
  world = await startWorld();
  [packed] = JSON.parse(await npm(['pack', '--json', '--pack-destination', world.root]));
  world.env.npm_config_prefix = usePrefix(world, 'Zoë and her tools');
  installed = join(world.env.npm_config_prefix, 'lib/node_modules/cmdwarden');
  await inWorld(`install ${join(world.root, packed.filename)}`);
});

// Each test goes on from the one before.
test('the tarball is small, needs nothing else, and carries the licences of what it bundles', () => {
  expect(packed.unpackedSize).toBeLessThan(40e6);
  expect(statSync(join(installed, 'dist/cw-runner')).size).toBeLessThan(2e6);
  expect(JSON.parse(world.read(join(installed, 'package.json'))).dependencies).toBeUndefined();
  const notices = world.read(join(installed, 'dist/THIRD-PARTY-NOTICES.txt'));
  const { components } = JSON.parse(world.read(join(installed, 'dist/sbom.cdx.json')));
  for (const name of ['@oclif/core', 'react-dom', '@fontsource-variable/inter', '@napi-rs/keyring', 'serde_json']) {
    expect(components).toContainEqual(expect.objectContaining({ name }));
    expect(notices).toMatch(new RegExp(`^${name} \\S+ \\(.+\\)\n\n[^-]`, 'm'));
  }
  expect(components.filter(({ licenses }) => !/^[\w.-]+( OR [\w.-]+)*$/.test(licenses[0].expression))).toEqual([]);
});

test('installed globally, with no network and no Rust, it does the main job', () => expectMainJob(world));

test('git works throughout an upgrade, and the next cw moves the shims to it', async () => {
  const next = world.mkdir('next');
  cpSync(installed, next, { recursive: true });
  world.write('next/dist/build.json', JSON.stringify({ ...factsOf('next/dist'), id: 'next' }));
  await world.system.ok('tar -C ~ -czf ~/next.tgz next');

  const busy = world.terminal.start('until [ -e ~/done ]; do git fetch -q && git status -s || exit 1; sleep 0.5; done');
  await inWorld('install ~/next.tgz');
  world.write('done', '');
  expect(await busy.done).toMatchObject({ status: 0, stderr: '' });
  await world.terminal.ok('cw agent start && git fetch');
  expect(factsOf(join(world.paths.runtime, 'current')).id).toBe('next');
});

test("a package starts this platform's build from among several, or names the one that it lacks", async () => {
  const { platform } = factsOf('next/dist');
  const version = () => world.terminal.sh('~/next/bin/cw.cjs --version');
  const own = join(world.mkdir('next/platforms'), platform);
  renameSync(world.path('next/dist'), own);
  for (const folder of ['next/dist', 'next/platforms/win32-arm64']) {
    world.write(join(folder, 'build.json'), JSON.stringify({ platform: 'win32-arm64' }));
    world.write(join(folder, 'cli.cjs'), 'throw new Error("another platform");');
  }
  expect(await version()).toMatchObject({ status: 0 });
  rmSync(own, { recursive: true });
  expect(await version()).toMatchObject({
    status: 1,
    stderr: `This CmdWarden was built for win32-arm64. Install the package for ${platform}.\n`,
  });
});

test("after npm has removed it, git works, and the home's cw uninstall restores and offers to export", async () => {
  const dotenv = world.write('app/.env', `API_TOKEN=${SECRET}\n`);
  await world.terminal.ok(`cw env import ${dotenv} && cw autostart on`);
  await world.terminal.ok('cw save ONLY_HERE', { input: `${SECRET}-too` });
  expect(readFileSync(dotenv, 'utf8')).not.toContain(SECRET);
  await inWorld('uninstall cmdwarden');
  expect(existsSync(installed)).toBe(false);
  await world.terminal.ok('git commit -qm Again --allow-empty && git push');

  const screen = await Screen.open(world);
  await screen.type('cw uninstall');
  await screen.waitFor('Remove the hooks');
  await screen.type('y');
  await screen.waitFor('Only the vault holds');
  await screen.type('y');
  await screen.waitFor('✓ deleted');
  expect(world.read(dotenv)).toBe(`API_TOKEN=${SECRET}\n`);
  expect(world.read('cmdwarden-secrets.json')).toContain(`${SECRET}-too`);
  expect([world.paths.vault, world.path('.config/systemd')].filter(existsSync)).toEqual([]);
  await world.terminal.ok('git fetch && gh pr list');
});
