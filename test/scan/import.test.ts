import { chmodSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { parse } from 'dotenv';
import type { SecretId } from '../../src/secrets/types';
import { type World, worlds } from '../rig';
import { fake, githubToken, privateKey } from './samples';

const startWorld = worlds('all');
let world: World;

beforeAll(async () => {
  world = await startWorld();
  await world.terminal.ok('cw unlock --stdin', { input: 'a long passphrase' });
});

const inFolder = (folder: string) => ({ cwd: world.path(folder) });
const read = (name: string, folder: string) =>
  world.terminal
    .ok(`cw inject +V=${name} -- sh -c 'printf %s "$V" > ~/value'`, inFolder(folder))
    .then(() => world.read('value'));
const namesOf = async (folder: string): Promise<string[]> =>
  (await world.cwJson('secrets'))
    .filter(({ project }: SecretId) => project === world.path(folder))
    .map(({ name }: SecretId) => name);

test('an import changes only the secret values, and its undo gives the same bytes back', async () => {
  const [token, key] = [githubToken('import'), privateKey()];
  const file = (values: string[]) =>
    `\uFEFF# Café\r\nPORT=3000\r\n\r\nexport GITHUB_TOKEN=${values[0]}  # mine\r\nDB_PASSWORD = '${values[1]}'\r\n` +
    `SIGNING_KEY="${values[2]}"\r\nESCAPED_KEY="${values[3]}"\r\napp.secret=${values[4]}\r\nEMPTY_TOKEN=\r\nNAME="a # b"`;
  const before = file([token, 'p#ss "wörd"', key.replaceAll('\n', '\r\n'), key.replaceAll('\n', '\\n'), 'abc']);
  world.write('one/real.env', before, 0o640);
  await world.terminal.ok('ln -s real.env .env', inFolder('one'));

  const said = await world.terminal.ok('cw env import .env', inFolder('one'));

  const names = ['GITHUB_TOKEN', 'DB_PASSWORD', 'SIGNING_KEY', 'ESCAPED_KEY', 'app_secret'];
  expect(readFileSync(world.path('one/.env'), 'utf8')).toBe(file(names.map((name) => `cw://${name}`)));
  expect([lstatSync(world.path('one/.env')).isSymbolicLink(), statSync(world.path('one/.env')).mode & 0o777]).toEqual([
    true,
    0o640,
  ]);
  expect(said).toMatch(
    /Moved 5 secrets[^]*Left in the file: PORT, NAME[^]*app.secret is too short[^]*cw env undo .env/,
  );
  expect(world.filesHolding(token)).toEqual([]);
  expect(await read('DB_PASSWORD', 'one')).toBe(parse(before).DB_PASSWORD);
  expect(await read('ESCAPED_KEY', 'one')).toBe(key);
  expect(await world.terminal.ok('cw env import', inFolder('one'))).toContain('holds no secret to move');

  await world.terminal.ok('cw env undo', inFolder('one'));
  expect(readFileSync(world.path('one/.env'), 'utf8')).toBe(before);
  expect(await namesOf('one')).toEqual([]);
});

test('projects, files and repeated variables each keep their own DATABASE_URL', async () => {
  const url = (who: string) => `postgres://app:${fake(who, 12)}@db/app`;
  const files = {
    'a/.env': `DATABASE_URL=${url('old')}\nDATABASE_URL=${url('a')}\n`,
    'a/.env.test': `DATABASE_URL=${url('a')}\n`,
    'b/.env': `DATABASE_URL=${url('b')}\n`,
  };
  for (const [path, text] of Object.entries(files)) {
    world.write(path, text);
    await world.terminal.ok(['cw', 'env', 'import', world.path(path)]);
  }
  expect(world.read('a/.env')).toBe('DATABASE_URL=cw://DATABASE_URL_2\nDATABASE_URL=cw://DATABASE_URL\n');
  expect([await read('DATABASE_URL', 'a'), await read('DATABASE_URL', 'b')]).toEqual([url('a'), url('b')]);

  await world.terminal.ok('cw env import --undo', inFolder('a'));
  expect(await namesOf('a')).toEqual(['DATABASE_URL']);
  await world.terminal.ok('cw env undo --all');
  for (const [path, text] of Object.entries(files)) expect(world.read(path)).toBe(text);
  expect(await world.cwJson('secrets')).toEqual([]);
});

test('an undo keeps later edits, writes present values, and keeps a secret that has no place to go', async () => {
  world.write('edit/.env', 'A_TOKEN=first-value\nB_TOKEN=second-value\nC_TOKEN=third-value\n');
  await world.terminal.ok('cw env import', inFolder('edit'));
  world.write('edit/.env', 'NEW=1\nA_TOKEN=cw://A_TOKEN\nC_TOKEN=cw://C_TOKEN\n');
  await world.terminal.ok('cw save A_TOKEN --project . --force && cw delete C_TOKEN', {
    ...inFolder('edit'),
    input: 'new # value',
  });

  const undo = await world.terminal.sh('cw env undo', inFolder('edit'));

  expect(world.read('edit/.env')).toBe("NEW=1\nA_TOKEN='new # value'\nC_TOKEN=cw://C_TOKEN\n");
  expect(undo).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/cw:\/\/C_TOKEN stays[^]*no longer refers to B_TOKEN/),
  });
  expect(await read('B_TOKEN', 'edit')).toBe('second-value');
});

test('--only, --keep, --all and --dry-run choose what moves', async () => {
  world.write('flags/.env', 'A_TOKEN=first-value\nHOST=db\nMODE=dev\n');
  const run = (flags: string) => world.terminal.sh(`cw env import ${flags}`, inFolder('flags'));
  expect((await run('--all --keep MODE --dry-run .env')).stdout).toContain('Would move: A_TOKEN, HOST.');
  expect(await run('--only HOTS')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('It sets: A_TOKEN, HOST, MODE'),
  });
  await run('--only HOST');
  expect(world.read('flags/.env')).toBe('A_TOKEN=first-value\nHOST=cw://HOST\nMODE=dev\n');
});

test.each([
  ['a malformed file', 'A_TOKEN=first-value\n\nB_TOKEN="second-value\n', 0o600, /CW_CONFIG: .*line 3: the quote/],
  ['a read-only file', 'A_TOKEN=first-value\n', 0o400, /CW_STORAGE: .*is read-only/],
  ['a value over the limit', `A_TOKEN=first-value\nB_TOKEN=${'ab'.repeat(600_000)}\n`, 0o600, /CW_LIMIT: .*B_TOKEN/],
])('%s is refused, and nothing changes', async (name, text, mode, message) => {
  world.write(`${name}/.env`, text);
  chmodSync(world.path(`${name}/.env`), mode);
  const { stderr } = await world.terminal.sh('cw env import', inFolder(name));
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('-value');
  expect([world.read(`${name}/.env`) === text, await namesOf(name)]).toEqual([true, []]);
});

test('a canary is left where it is', async () => {
  world.write('bait/.env', 'A_TOKEN=first-value\n');
  await world.terminal.ok('cw canary plant --file .env', inFolder('bait'));
  const planted = world.read('bait/.env');
  expect(await world.terminal.ok('cw env import', inFolder('bait'))).toContain('A canary stays');
  expect(world.read('bait/.env')).toBe(planted.replace('first-value', 'cw://A_TOKEN'));
});

test('an MCP config that is the first thing imported names a cw that exists', async () => {
  world.write('mcp/.mcp.json', '{"mcpServers": {"a": {"command": "true", "env": {"A_TOKEN": "first-value"}}}}');
  await world.terminal.ok('cw env import .mcp.json', inFolder('mcp'));
  const { command, args } = JSON.parse(world.read('mcp/.mcp.json')).mcpServers.a;
  expect(await world.terminal.sh([command, ...args], { env: { PATH: '/usr/bin:/bin' } })).toMatchObject({ status: 0 });
});

test('a harness can neither import nor undo without the person', async () => {
  const token = githubToken('harness');
  const harness = await world.enroll(world.harness());
  world.write('gated/.env', `TOKEN=${token}\n`);
  const refusal = { status: 77, stderr: expect.stringContaining('CW_NO_GATE') };
  expect(await harness.sh('cw env import', inFolder('gated'))).toMatchObject(refusal);
  expect(await harness.sh('cw scan -', { input: token })).toMatchObject({ ...refusal, stdout: '' });
  expect(await namesOf('gated')).toEqual([]);

  await world.terminal.ok('cw env import', inFolder('gated'));
  for (const which of ['.env', '--all'])
    expect(await harness.sh(`cw env undo ${which}`, inFolder('gated'))).toMatchObject(refusal);
  expect(world.filesHolding(token)).toEqual([]);
  expect(await world.cwJson('audit --limit 1')).toMatchObject([{ class: 'reveal', decision: 'deny' }]);
});
