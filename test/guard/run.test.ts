import { createServer } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import { holdsSecret, PASSPHRASE, waitFor, worlds } from '../rig';

const TOKEN = 'Zq8Lm2Xv7Rt4Kw9Bn3Yc6Hd';
const MODEL_KEY = 'sk-ant-Jf5Tg8Vb2Nm7Qw4Er9Ty3Ui';
const startWorld = worlds('all');
let world;

const command = (line, flags = []) => ['cw', 'run', 'claude', '--command', '/bin/sh', ...flags, '--', '-c', line];
const guarded = (line, env = {}, flags = []) => world.terminal.sh(command(line, flags), { env });
const names = async () => (await world.cwJson('secrets')).map(({ name }) => name);

beforeAll(async () => {
  world = await startWorld();
  world.login();
  await world.clone({ push: true });
  await world.harden();
});

test('--dry-run shows the plan, and stores and starts nothing', async () => {
  const before = world.snapshot(['.cmdwarden/run']);
  const env = { DEPLOY_TOKEN: TOKEN, ANTHROPIC_API_KEY: MODEL_KEY };
  const { stdout } = await guarded('touch ran', env, ['--dry-run']);
  expect(stdout).toMatch(/Replaces +DEPLOY_TOKEN[^]*Keeps +ANTHROPIC_API_KEY[^]*by bubblewrap and Landlock/);
  const json = (await guarded('touch ran', env, ['--dry-run', '--json'])).stdout;
  expect(JSON.parse(json).replaced).toEqual([{ variable: 'DEPLOY_TOKEN', hosts: [] }]);
  expect(holdsSecret(stdout + json, TOKEN)).toBe(false);
  expect(await names()).toEqual([]);
  expect(Object.keys(world.snapshot(['.cmdwarden/run']))).toEqual(Object.keys(before));
});

test('credentials become references, and the model key and ordinary variables stay', async () => {
  const env = {
    DEPLOY_TOKEN: TOKEN,
    DATABASE_URL: `postgres://app:${TOKEN}@db/app`,
    ANTHROPIC_API_KEY: MODEL_KEY,
    KEPT_TOKEN: 'kept-as-it-is',
    TOKEN_FILE: '/etc/token',
  };
  const { stdout } = await guarded('tr "\\0" "\\n" </proc/$$/environ', env, ['--keep', 'KEPT_TOKEN']);
  expect(stdout.split('\n')).toEqual(
    expect.arrayContaining([
      'DEPLOY_TOKEN=cw://DEPLOY_TOKEN',
      'DATABASE_URL=cw://DATABASE_URL',
      `ANTHROPIC_API_KEY=${MODEL_KEY}`,
      'KEPT_TOKEN=kept-as-it-is',
      'TOKEN_FILE=/etc/token',
    ]),
  );
  expect(holdsSecret(stdout, TOKEN)).toBe(false);
  expect(world.filesHolding(TOKEN)).toEqual([]);
});

test('a name that holds another value is left alone, and the same value is stored once', async () => {
  for (const round of [1, 2]) {
    const { stdout } = await guarded(`echo ${round} $DEPLOY_TOKEN`, { DEPLOY_TOKEN: `${TOKEN}-renewed` });
    expect(stdout).toBe(`${round} cw://DEPLOY_TOKEN_2\n`);
  }
  expect(await names()).toEqual(['DATABASE_URL', 'DEPLOY_TOKEN', 'DEPLOY_TOKEN_2']);
});

test('any program is that harness, and is marked before its first call', async () => {
  const line = `(setsid env -i sh -c 'until [ -e gone ]; do sleep 0.05; done; ${world.paths.bin}/cw whoami --json >left' &) >/dev/null 2>&1`;
  await guarded(line.replace('env -i', 'env -i HOME=$HOME'));
  world.write('widgets/gone', '');
  await waitFor('the detached call', () =>
    world.terminal.sh('grep harness:detached left').then(({ status }) => status === 0),
  );
  expect(JSON.parse((await guarded('cw whoami --json')).stdout)).toMatchObject({
    key: 'harness:claude-code',
    kind: 'ai-harness',
  });
  expect(await world.cwJson('whoami')).toMatchObject({ kind: 'terminal' });
});

test('has the shims although PATH had none: a read runs, and a write asks', async () => {
  const PATH = world.env.PATH.replace(`${world.paths.bin}:`, '');
  const { stdout, stderr } = await guarded(
    'gh api user -q .login; git fetch -q && echo fetched; gh --version; gh issue create -t T -b B',
    { PATH },
  );
  expect(stdout).toMatch(/^tester\nfetched\ngh version/);
  expect(stderr).toContain('CW_NO_GATE');
});

test("a replaced GH_TOKEN is still gh's token, and no other secret can be", async () => {
  const GH_TOKEN = world.github.addAccount('other');
  await world.terminal.ok('cw save ADMIN --host api.github.com', { input: world.github.addAccount('admin') });
  const { stdout } = await guarded('echo $GH_TOKEN; gh api user -q .login; GH_TOKEN=cw://ADMIN gh api user', {
    GH_TOKEN,
  });
  expect(stdout).toMatch(/^cw:\/\/GH_TOKEN\nother\n.*Bad credentials/);
});

test('a reference works through the proxy, at its own host alone', async () => {
  const seen = [];
  const serve = () =>
    createServer((request, response) => (seen.push(request.headers.authorization), response.end('ok')));
  const [own, other] = [await world.listen(serve()), await world.listen(serve())];
  const get = (port) => `curl -s -H "Authorization: Bearer $STRIPE_API_KEY" http://127.0.0.1:${port}/`;
  const env = { STRIPE_API_KEY: TOKEN, STRIPE_API_BASE: `http://127.0.0.1:${own}` };
  expect((await guarded(`${get(own)}; ${get(other)}`, env)).stdout).toMatch(/^ok.*CW_HOST/);
  expect(seen).toEqual([`Bearer ${TOKEN}`]);
});

test('--allow-command lets that command alone use the values, until the harness exits', async () => {
  world.write('widgets/deploy.sh', '#!/bin/sh\necho ${#DEPLOY_TOKEN} $DEPLOY_TOKEN\n', 0o755);
  const line = 'cw inject -- ./deploy.sh; cw inject -- env >/dev/null';
  const allowed = await guarded(line, { DEPLOY_TOKEN: TOKEN }, ['--allow-command', './deploy.sh']);
  expect(allowed.stdout).toBe(`${TOKEN.length} [CmdWarden: DEPLOY_TOKEN]\n`);
  expect(allowed.stderr).toMatch(/^CmdWarden: CW_NO_GATE/);
  await waitFor('the rule to go', async () => (await world.cwJson('policy list')).rules.length === 0);
  expect((await guarded(line, { DEPLOY_TOKEN: TOKEN })).stdout).toBe('');
});

test('a harness cannot allow itself a command', async () => {
  const harness = world.harness();
  const { status, stderr } = await harness.sh(command('true', ['--allow-command', 'env']), {
    env: { DEPLOY_TOKEN: TOKEN },
  });
  expect([status, stderr]).toEqual([77, expect.stringContaining('CW_NO_GATE')]);
});

test('--status tells guarded from confined, and believes no variable', async () => {
  const status = 'cw run --status --json';
  const of = async (outcome) => JSON.parse((await outcome).stdout);
  expect(await of(guarded(status))).toEqual({ guarded: true, confined: true, harness: 'claude-code' });
  expect(await of(guarded(status, {}, ['--no-confine']))).toMatchObject({ guarded: true, confined: false });
  expect(await of(world.terminal.sh(status, { env: { CW_GUARD: 'claude-code:1' } }))).toMatchObject({ guarded: false });
});

test.each([
  [['nobody'], 'no harness named'],
  [[], 'no harness is named'],
  [['claude'], 'there is no claude on PATH'],
  [['vscode'], '--command'],
  [['claude', '--command', '/no/such'], 'there is no program'],
  [['claude', '--command', 'sh', '--allow-command', '"'], 'quotes'],
  [['claude', '--command', 'sh', '--allow-write', '/no/such'], 'does not exist'],
  [['claude', '--command', 'sh', '--allow-read', '../.cmdwarden/vault.json'], "CmdWarden's own files"],
])('refuses %j before it stores anything', async (args, cause) => {
  const { status, stderr } = await world.terminal.sh(['cw', 'run', ...args], { env: { REFUSED_TOKEN: TOKEN } });
  expect([status === 0, stderr]).toEqual([false, expect.stringContaining(cause)]);
  expect(await names()).not.toContain('REFUSED_TOKEN');
});

test('works in a home where nothing is hardened, and starts nothing while that is locked', async () => {
  const { root } = await world.newHome('second');
  const env = { CW_HOME: root, PATH: world.env.PATH.replace(`${world.paths.bin}:`, ''), DEPLOY_TOKEN: TOKEN };
  await world.terminal.ok('cw unlock --stdin', { env, input: PASSPHRASE });
  expect((await guarded('echo $DEPLOY_TOKEN; cw run --status', env)).stdout).toMatch(
    /^cw:\/\/DEPLOY_TOKEN\n.*guarded and confined/,
  );
  await world.terminal.ok('cw lock', { env });
  expect(await guarded('echo ran', env)).toMatchObject({ stdout: '', stderr: expect.stringContaining('CW_LOCKED') });
});
