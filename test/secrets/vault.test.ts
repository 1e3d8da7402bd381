import { beforeAll, expect, test } from '@jest/globals';
import { TOTP } from 'otpauth';
import { answered } from '../e2e/gate/setup';
import { holdsSecret, PASSPHRASE, worlds } from '../rig';
import { failedWith, node, save, VALUE, withSecret } from './support';

const startWorld = worlds('all');
let world, terminal, harness;

beforeAll(async () => {
  world = await withSecret(await startWorld());
  ({ terminal } = world);
  harness = await world.enroll(world.harness());
});

const listed = async (name) => (await world.cwJson('secrets')).filter((secret) => secret.name === name);
/** In a form that is not masked. */
const valueOf = async (name, options) =>
  String.fromCodePoint(
    ...JSON.parse(
      await terminal.ok(
        [
          'cw',
          'inject',
          `+V=${name}`,
          '--',
          ...node('console.log(JSON.stringify([...process.env.V].map((c) => c.codePointAt())))'),
        ],
        options,
      ),
    ),
  );

test('the list has names, hosts and last use, and no value reaches it or the disk', async () => {
  await save(
    world,
    'API --host https://API.Example.com/ --host localhost:8080 --header X-Key --query key --field pw',
    VALUE + 2,
  );
  const bindings = {
    hosts: ['api.example.com', 'localhost:8080'],
    headers: ['x-key'],
    queryFields: ['key'],
    bodyFields: ['pw'],
  };
  expect(await listed('API')).toMatchObject([{ ...bindings, kind: 'value', lastUsedAt: null }]);
  await save(world, 'API --force', VALUE + 3);
  expect(await listed('API')).toMatchObject([bindings]);
  const generation = () => JSON.parse(world.read('.cmdwarden/vault.json')).generation;
  const before = generation();
  await terminal.ok('for turn in 1 2 3; do cw inject +API -- true; done');
  // The agent may also save the terminal's settings, once.
  expect(generation() - before).toBeLessThan(2);

  await terminal.ok('cw agent stop && cw unlock --stdin', { input: PASSPHRASE });
  const report = await harness.ok('cw secrets');
  expect(report).toMatch(/API +api\.example\.com, localhost:8080 .* \d{4}-\d\d-\d\d /);
  expect(holdsSecret(report, VALUE)).toBe(false);
  expect(world.filesHolding(VALUE)).toEqual([]);
});

test('saving over a name needs --force, and an unknown name suggests the nearest', async () => {
  await save(world, 'STRIPE_KEY', '\uFEFFfirst-value\r\n');
  expect(await terminal.sh('cw save STRIPE_KEY', { input: 'second-value' })).toMatchObject(
    failedWith('CW_EXISTS', '--force'),
  );
  expect(await valueOf('STRIPE_KEY')).toBe('first-value');
  await save(world, 'STRIPE_KEY --force --exact', 'two\nlines\n');
  expect(await valueOf('STRIPE_KEY')).toBe('two\nlines\n');
  for (const command of ['inject +STRIP_KEY -- true', 'read stripe_key', 'delete STRIPE'])
    expect(await terminal.sh(`cw ${command}`)).toMatchObject(failedWith('CW_NO_SECRET', 'Did you mean STRIPE_KEY'));
  await terminal.ok('cw delete STRIPE_KEY');
  expect(await listed('STRIPE_KEY')).toEqual([]);
});

test.each([
  ['9LIVES', 'some-value', 'CW_USAGE', 'digit'],
  ['B=typed-secret', '', 'CW_USAGE', 'standard input'],
  ['B typed-secret', 'some-value', 'CW_USAGE', 'no value'],
  ['B', '\n', 'CW_USAGE', 'empty'],
  ['B', 'cw://A', 'CW_USAGE', 'reference'],
  ['B', 'op://vault', 'CW_USAGE', '1Password'],
  ['B --totp', 'not a seed!', 'CW_USAGE', 'TOTP'],
  ['B --host me:typed-secret@example.com/x', 'some-value', 'CW_USAGE', 'not a host'],
  ['B --header X-Key', 'some-value', 'CW_USAGE', '--host'],
  ['B --project nowhere', 'some-value', 'CW_USAGE', 'not a folder'],
  ['B < /dev/zero', '', 'CW_LIMIT', ''],
])('cw save %s refuses %j, and repeats no value', async (words, input, code, said) => {
  const outcome = await terminal.sh(`cw save ${words}`, { input });
  expect(outcome).toMatchObject(failedWith(code, said));
  expect(outcome.stderr).not.toContain('typed-secret');
});

test('a value too short to mask is said to be so', async () => {
  expect(await terminal.sh('cw save PIN', { input: '123' })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('too short to mask'),
  });
  expect(await terminal.ok('cw inject +PIN -- echo 1234')).toBe('1234');
});

test('a generated value is never shown, and a seed gives its code', async () => {
  const said = await terminal.ok('cw save MADE --generate');
  const value = await valueOf('MADE');
  expect(value).toMatch(/^[0-9a-f]{64}$/);
  expect(said).not.toContain(value);
  await save(world, 'CODE --totp', 'jbsw y3dp ehpk 3pxp');
  expect(new TOTP({ secret: 'JBSWY3DPEHPK3PXP' }).validate({ token: await valueOf('CODE') })).not.toBeNull();
});

test("a name means the nearest project's secret, and then the global one", async () => {
  const [one, two] = [world.mkdir('one/deep'), world.mkdir('one-more')];
  await save(world, 'URL --project one', 'of-project-one');
  expect(await terminal.sh('cw inject +URL -- true', { cwd: two })).toMatchObject(
    failedWith('CW_NO_SECRET', 'belongs to the project'),
  );
  await save(world, 'URL', 'the-global-one');
  expect([await valueOf('URL', { cwd: one }), await valueOf('URL', { cwd: two })]).toEqual([
    'of-project-one',
    'the-global-one',
  ]);
  await terminal.ok('cw delete URL', { cwd: one });
  expect(await valueOf('URL', { cwd: one })).toBe('the-global-one');
});

test('a harness can neither read, save nor delete unasked, and its arguments show no value', async () => {
  for (const command of ['read A', 'save A --force --generate', 'delete A'])
    expect(await harness.sh(`cw ${command}`)).toMatchObject(failedWith('CW_NO_GATE', '', 77));
  await harness.sh(['cw', 'inject', '+A', '--', 'echo', `x${VALUE}`], { env: { CW_REASON: VALUE } });
  const card = (await world.cwJson('requests')).at(-1);
  expect(card).toMatchObject({ reason: '[hidden]', facts: ['contains the vault secret A'] });
  expect(await terminal.ok('cw audit --json; cw requests --json')).not.toContain(VALUE.slice(-30));
});

test('a value of 1 MiB is read back once approved, masked, and refused as a variable', async () => {
  const big = Array.from({ length: 2 ** 15 }, (_, line) => `${line}`.padEnd(31, 'x')).join('\n') + '!';
  await save(world, 'BIG', `${big}\n`);
  expect(await terminal.sh('cw save BIGGER', { input: `${big}!` })).toMatchObject(failedWith('CW_LIMIT'));
  await world.watchGate();
  const { card, stdout } = await answered(world, harness, 'cw read BIG');
  expect(card).toMatchObject({ class: 'reveal', credential: 'BIG', session: null });
  expect(stdout === `${big}\n`).toBe(true);
  expect(await terminal.sh('cw inject +BIG -- true')).toMatchObject(failedWith('CW_LIMIT', '--template'));
  world.write('big.txt', 'cw://BIG');
  expect(await terminal.ok('cw inject --template big.txt -- cat big.txt')).toBe('[CmdWarden: BIG]');
});
