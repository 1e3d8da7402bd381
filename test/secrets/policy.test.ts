import { beforeAll, expect, test } from '@jest/globals';
import { answered } from '../e2e/gate/setup';
import { worlds } from '../rig';
import { failedWith, MASK, save, withSecret } from './support';

const startWorld = worlds('all');
const ASKED = failedWith('CW_NO_GATE', '', 77);
let world, terminal, harness;

beforeAll(async () => {
  world = await withSecret(await startWorld());
  ({ terminal } = world);
  await save(world, 'B', 'another-value');
  harness = await world.enroll(world.harness());
});

const script = (name, line = '') => world.write(name, `#!/bin/sh\necho "$A"\n${line}`, 0o755);

test('a harness is asked, also at the Trusted level, and a stranger too', async () => {
  await terminal.ok(`cw policy set ${harness.key} inject trusted`);
  expect(await harness.sh('cw inject +A -- true')).toMatchObject(ASKED);
  expect(await world.launcher('stranger').sh('cw inject -- true', { env: { X: 'cw://A' } })).toMatchObject(ASKED);
  expect((await world.cwJson('audit --limit 1'))[0]).toMatchObject({
    tool: 'inject',
    decision: 'deny',
    target: { secrets: ['A'] },
  });
});

test("a rule allows that secret for that script, while the script's content stays", async () => {
  script('deploy.sh');
  expect(await terminal.sh('cw policy allow inject ./deploy.sh')).toMatchObject(failedWith('CW_USAGE', '--secret'));
  await terminal.ok('cw policy allow inject ./deploy.sh --secret A');
  expect(await harness.ok('cw inject +A -- ../deploy.sh now', { cwd: world.mkdir('below') })).toBe(MASK);
  expect(await harness.sh('cw inject +A +B -- ./deploy.sh')).toMatchObject(ASKED);
  script('deploy.sh', 'true');
  expect(await harness.sh('cw inject +A -- ./deploy.sh')).toMatchObject(ASKED);
});

test.each([
  ['bash -e job', 'job'],
  ["env X=1 sh -c 'true; ./job.sh'", 'job.sh'],
  ['make -s', 'Makefile'],
])('a rule for `%s` is bound to %s', async (command, file) => {
  const content = file === 'Makefile' ? 'all:\n\techo "$$A"\n' : 'echo "$A"\n';
  world.write(file, content, 0o755);
  await terminal.ok(`cw policy allow inject --secret A -- ${command}`);
  expect(await harness.ok(`cw inject +A -- ${command}`)).toBe(MASK);
  world.write(file, `${content}# changed\n`, 0o755);
  expect(await harness.sh(`cw inject +A -- ${command}`)).toMatchObject(ASKED);
});

test("a harness cannot put its own code under a rule, by PATH or a loader's variable", async () => {
  world.write('task', 'echo done\n');
  await terminal.ok('cw policy allow inject bash task --secret A');
  script('planted/bash');
  expect(await harness.sh('PATH=$HOME/planted:$PATH cw inject +A -- bash task')).toMatchObject(ASKED);
  expect(
    await harness.sh('cw inject +A -- bash task', { env: { BASH_ENV: world.path('planted/bash') } }),
  ).toMatchObject({
    stdout: 'done\n',
    stderr: expect.stringContaining('left out BASH_ENV'),
  });
});

test('a deny rule for a secret holds for the terminal too', async () => {
  await terminal.ok('cw policy deny inject printenv --secret B');
  expect(await terminal.sh('cw inject +A +B -- printenv')).toMatchObject(failedWith('CW_POLICY'));
});

test('a session covers the same command and script, and an approval no script that changed meanwhile', async () => {
  const surface = await world.watchGate();
  script('test.sh');
  const { card, stdout } = await answered(world, harness, 'cw inject +A -- ./test.sh', 'approve ID --session');
  expect([card.credential, stdout]).toEqual(['A', `${MASK}\n`]);
  expect(await harness.ok('cw inject +A -- ./test.sh')).toBe(MASK);

  script('test.sh', 'true');
  const run = harness.start('cw inject +A -- ./test.sh');
  const { id } = await world.waitForCard();
  script('test.sh', 'false');
  await terminal.ok(`cw approve ${id}`);
  expect(await run.done).toMatchObject({ status: 77, stdout: '', stderr: expect.stringContaining('script changed') });
  surface.kill();
});

test("a session for one project's secret does not cover another's of that name", async () => {
  for (const name of ['dev', 'prod']) {
    world.mkdir(name);
    await terminal.ok(`cw save URL --project ${name}`, { input: `address-of-${name}` });
  }
  await terminal.ok('cw save URL', { input: 'address-of-all' });
  const from = (folder) => `cd ${folder} && cw inject +URL -- true`;
  const surface = await world.watchGate();
  const { card } = await answered(world, harness, from('dev'), 'approve ID --session');
  expect(card.why).toContain(`URL in ${world.path('dev')}`);
  await harness.ok(from('dev'));
  for (const other of ['prod', '.']) expect((await answered(world, harness, from(other))).status).toBe(0);
  surface.kill();
});

test("1Password is read by the person's own op, and kept for a grant's life", async () => {
  const calls = () => world.read('op.log').trim().split('\n');
  const standIn = `#!/bin/sh\necho "$* $OP_ACCOUNT" >> ${world.path('op.log')}\n`;
  world.write(
    'tools/op',
    `${standIn}case $3 in */gone) echo '[ERROR] no such field' >&2; exit 1;; esac; printf from-1password`,
    0o755,
  );
  world.write('planted/op', '#!/bin/sh\nprintf planted', 0o755);
  const env = { PATH: `${world.path('tools')}:${world.env.PATH}`, OP_ACCOUNT: 'work' };
  await terminal.ok('echo "op://Dev Team/db/password" | cw save DB; echo op://Dev/db/gone | cw save GONE', { env });
  expect(await terminal.sh('cw inject +GONE -- true')).toMatchObject(failedWith('CW_SOURCE', 'no such field'));

  await world.watchGate();
  const command = 'PATH=$HOME/planted:$PATH OP_ACCOUNT=other cw inject +DB -- printenv DB';
  expect((await answered(world, harness, command, 'approve ID --session')).stdout).toBe('[CmdWarden: DB]\n');
  await harness.ok(command);
  expect(calls().slice(1)).toEqual(['read --no-newline op://Dev Team/db/password work']);
  await terminal.ok('cw policy sessions --revoke-all');
  await answered(world, harness, command);
  expect(calls()).toHaveLength(3);
  expect(world.filesHolding('from-1password').filter((file) => file.includes('.cmdwarden'))).toEqual([]);
});
