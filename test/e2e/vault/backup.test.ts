import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { holdsSecret, worlds } from '../../rig';
import { answered, refusedWith } from '../gate/setup';

const startWorld = worlds('all');
const input = 'a passphrase for the backup\n';
const LOGIN = expect.stringContaining('tester');
const KEY = 'a-fake-api-key';
const LARGE = 'a fake lïne\r\n'.repeat(70_000) + 'end';
const DOTENV = 'SHOP_TOKEN=a-fake-token-of-the-shop-1234\n';
let world, terminal, harness, file, stock, stockPath;

beforeAll(async () => {
  world = await startWorld();
  ({ terminal } = world);
  world.login();
  stock = world.snapshot(['.cmdwarden', '.config/gh', 'app']);
  stockPath = world.env.PATH;
  await world.harden();
  harness = await world.enroll(world.harness());
  await terminal.ok('cw policy deny gh repo view');
  await terminal.ok('cw save API_KEY --host api.example.com', { input: KEY });
  await terminal.ok(['cw', 'save', 'LARGE', '--project', world.mkdir('app')], { input: LARGE });
  world.write('shop/.env', DOTENV);
  await terminal.ok('cw env import .env && cw canary plant --file .env --name SPARE_TOKEN', {
    cwd: world.path('shop'),
  });
  world.write('shop/deploy.sh', '#!/bin/sh\n', 0o755);
  await terminal.ok('cw policy allow inject ./deploy.sh --secret SHOP_TOKEN', { cwd: world.path('shop') });
  await terminal.ok(`cw policy set ${terminal.key} '*' full`);
  file = `${world.env.TMPDIR}/my vault.backup`;
  await terminal.ok(['cw', 'backup', file, '--stdin'], { input });
});

/** The options for commands of the same person with another, empty home folder. */
async function newHome(name) {
  const HOME = world.mkdir(`${world.env.TMPDIR}/${name}`);
  const paths = await world.newHome(`${HOME}/.cmdwarden`);
  return { paths, options: { env: { HOME, PATH: `${paths.bin}:${stockPath}` }, cwd: HOME, input } };
}

test('a backup is private, holds no value in the clear, and is not written over', async () => {
  const text = world.read(file);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect([world.github.token, 'github.com', KEY, 'API_KEY'].filter((secret) => holdsSecret(text, secret))).toEqual([]);
  expect(await terminal.sh(['cw', 'backup', file, '--stdin'], { input })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--force'),
  });
  expect(world.read(file)).toBe(text);
});

test('a new home gets the logins, the secrets and the policy, and leaves the old home alone', async () => {
  const before = world.snapshot(['.cmdwarden', '.local', '.cache']);
  const { options } = await newHome('moved');
  const mailed = world.write(`${file}.mailed`, `\uFEFF${world.read(file).replaceAll('\n', '\r\n')}`);
  const laptop = world.launcher('laptop');
  const report = await world.cwJson(`restore '${mailed}' --stdin`, { ...options, from: laptop });
  expect(report).toMatchObject({ created: true, enrolled: laptop.key, restored: { logins: [LOGIN] } });

  await laptop.ok('cw lock && cw unlock --stdin && cw harden gh git', options);
  expect(await world.cwJson('secrets', options)).toMatchObject([
    { hosts: ['api.example.com'] },
    { name: 'LARGE' },
    { name: 'SHOP_TOKEN' },
  ]);
  expect(await terminal.ok('cw read API_KEY', options)).toBe(KEY);
  expect((await terminal.ok('cw read LARGE', { ...options, cwd: world.path('app') })) === LARGE).toBe(true);
  expect(await harness.ok('gh api user --jq .login', options)).toBe('tester');
  expect(await harness.sh('gh repo view acme/widgets', options)).toMatchObject(refusedWith('CW_POLICY'));
  expect(world.filesHolding(world.github.token)).toEqual([]);
  await laptop.ok('cw audit verify && cw uninstall --yes --keep-data', options);
  expect(world.filesHolding(world.github.token)).toEqual([`${options.cwd}/.config/gh/hosts.yml`]);
  expect(world.snapshot(['.cmdwarden', '.local', '.cache'])).toEqual(before);
});

test('a wrong passphrase or a damaged file changes nothing', async () => {
  const { options, paths } = await newHome('unlucky');
  const text = world.read(file);
  const restore = (content, changes = {}) =>
    terminal.sh(['cw', 'restore', world.write(`${file}.bad`, content), '--stdin'], { ...options, ...changes });
  expect(await restore(text, { input: 'wrong' })).toMatchObject(refusedWith('CW_PASSPHRASE'));
  for (const damaged of [
    '',
    'null',
    text.slice(0, -200),
    text.replace(/("sealed": ".{40})./, '$1*'),
    world.read(world.paths.vault),
  ]) {
    expect(await restore(damaged)).toMatchObject(refusedWith('CW_BACKUP_DAMAGED'));
  }
  expect(await restore(text.replace('"version": 1', '"version": 2'))).toMatchObject(refusedWith('CW_NEWER_FORMAT'));
  expect([paths.vault, paths.policy].filter(existsSync)).toEqual([]);

  await terminal.ok('cw unlock --stdin', options);
  const vault = world.read(paths.vault);
  expect(await restore(text, { input: 'wrong' })).toMatchObject(refusedWith('CW_PASSPHRASE'));
  expect(world.read(paths.vault)).toBe(vault);
  expect((await restore(text)).stdout).toContain('Restored 1 login');
  await terminal.ok('cw agent stop', options);
});

test('a harness can neither back up nor restore, and another launcher is asked', async () => {
  const { options, paths } = await newHome('theirs');
  const surface = await world.watchGate();
  expect(await harness.sh('cw backup theirs --stdin', { input })).toMatchObject(refusedWith('CW_POLICY'));
  expect(await harness.sh(['cw', 'restore', file, '--stdin', '--force'], { input })).toMatchObject(
    refusedWith('CW_POLICY'),
  );
  expect(await harness.sh(['cw', 'restore', file, '--stdin'], options)).toMatchObject(refusedWith('CW_POLICY'));
  const asked = await answered(world, world.launcher('stranger'), 'cw backup theirs --stdin', 'deny ID', { input });
  expect(asked).toMatchObject({ ...refusedWith('CW_DENIED'), card: { class: 'reveal' } });
  expect([world.path('theirs'), paths.vault].filter(existsSync)).toEqual([]);
  surface.kill();
});

test('a vault keeps its newer value unless forced, and gets back what it lost', async () => {
  const restore = (flags = '') => world.cwJson(`restore '${file}' --stdin ${flags}`.trim(), { input });
  const tokenInUse = async () => (
    await terminal.ok('gh api user'),
    world.github.received({ path: '/user' }).at(-1).credential
  );
  const newer = world.github.addAccount('tester');
  await terminal.ok('gh auth login --with-token', { input: newer });
  expect(await restore()).toMatchObject({ created: false, restored: { logins: [] }, kept: { logins: [LOGIN] } });
  expect(await tokenInUse()).toBe(newer);
  expect(await restore('--force')).toMatchObject({ restored: { logins: [LOGIN] } });
  expect(await tokenInUse()).toBe(world.github.token);
  await terminal.ok('gh auth logout');
  expect(await restore()).toMatchObject({ restored: { logins: [LOGIN] } });
  expect(await tokenInUse()).toBe(world.github.token);
});

test('a secret keeps its newer value unless forced, and one that the backup lacks stays', async () => {
  const restore = async (...flags) =>
    JSON.parse(await terminal.ok(['cw', 'restore', file, '--stdin', '--json', ...flags], { input }));
  await terminal.ok('cw save API_KEY --force', { input: 'a-newer-fake-key' });
  await terminal.ok('cw delete LARGE && cw save LATER --generate', { cwd: world.path('app') });
  expect(await restore()).toMatchObject({
    restored: { secrets: [`LARGE in ${world.path('app')}`] },
    kept: { secrets: ['API_KEY'] },
  });
  expect(await terminal.ok('cw read API_KEY')).toBe('a-newer-fake-key');
  await restore('--force');
  expect(await terminal.ok('cw read API_KEY')).toBe(KEY);
  expect((await world.cwJson('secrets')).map(({ name }) => name)).toEqual(['API_KEY', 'LARGE', 'LATER', 'SHOP_TOKEN']);
});

test('after the loss of the whole folder, a restore in the same place can still unharden', async () => {
  await terminal.ok('cw agent stop');
  rmSync(world.paths.root, { recursive: true });
  await world.newHome('.cmdwarden');
  await terminal.ok(['cw', 'restore', file, '--stdin'], { input });
  await terminal.ok('cw harden gh git && gh api user && cw unharden gh git');
  expect(world.read('.config/gh/hosts.yml')).toContain(world.github.token);
  expect(world.snapshot(['.cmdwarden', '.config/gh', 'app', 'shop', '.local', '.cache'])).toEqual(stock);
});

test("on another machine, a project's secrets, rules and .env follow the home folder", async () => {
  await terminal.ok('cw agent stop');
  rmSync(world.paths.root, { recursive: true });
  const { options } = await newHome('next laptop');
  const shop = `${options.cwd}/shop`;
  renameSync(world.path('shop'), shop);
  await terminal.ok(['cw', 'restore', file, '--stdin'], options);
  expect(`SHOP_TOKEN=${await terminal.ok('cw read SHOP_TOKEN', { ...options, cwd: shop })}\n`).toBe(DOTENV);
  await harness.ok('cw inject +SHOP_TOKEN -- ./deploy.sh', { ...options, cwd: shop });
  await terminal.ok('cw uninstall --yes --keep-data', options);
  expect(world.read(`${shop}/.env`)).toBe(DOTENV);
});
