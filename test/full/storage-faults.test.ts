import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, worlds } from '../rig';
import { refusedWith } from '../e2e/gate/setup';
import { hardened } from '../e2e/shim/support';

const startWorld = worlds('all');
let world, terminal, harness, paths;

beforeAll(async () => {
  world = await hardened(await startWorld());
  ({ terminal, paths } = world);
  harness = await world.enroll(world.harness());
});

const stop = () => terminal.ok('cw agent stop');
const unlock = () => terminal.sh('cw unlock --stdin', { input: PASSPHRASE });
const edit = (path, change) => world.write(path, change(world.read(path)));
const raised = (text) => text.replaceAll('"levels": {}', '"levels": { "*": "full" }');

async function expectRefused(code) {
  const requests = world.github.requests.length;
  expect(await harness.sh('gh api user')).toMatchObject({ ...refusedWith(code), stdout: '' });
  expect(world.github.requests).toHaveLength(requests);
  await harness.ok('git status');
}

async function expectMended() {
  await terminal.sh('cw doctor --fix');
  expect((await unlock()).status).toBe(0);
  await terminal.ok('gh api user && cw audit verify');
}

test.each([
  ['cut short', (text) => text.slice(0, 500)],
  ['changed in one letter', (text) => text.replace(/("index": ".{20})./, '$1*')],
  ['replaced by other JSON', () => '{"version": 1, "slots": 7}'],
])('a vault that was %s releases nothing, and its copy brings the login back', async (_, damage) => {
  await stop();
  edit(paths.vault, damage);
  expect(await unlock()).toMatchObject(refusedWith('CW_VAULT_DAMAGED'));
  await expectRefused('CW_VAULT_DAMAGED');
  await expectMended();
});

test('an older vault in its place does not bring back an older policy', async () => {
  await terminal.ok(`cw policy set ${harness.key} gh full`);
  const older = world.read(paths.vault);
  await terminal.ok(`cw policy set ${harness.key} '*' read && cw agent stop`);
  world.write(paths.vault, older);
  await expectRefused('CW_VAULT_DAMAGED');
  await expectMended();
  expect(await harness.sh('gh auth token')).toMatchObject(refusedWith('CW_NO_GATE'));
});

test('with both copies damaged nothing is written over, and with both removed under the agent nothing is lost', async () => {
  for (const path of [paths.vault, paths.vaultCopy]) rmSync(path);
  await stop();
  const whole = world.read(paths.vault);
  for (const path of [paths.vault, paths.vaultCopy]) world.write(path, 'damaged');
  expect(await unlock()).toMatchObject(refusedWith('CW_VAULT_DAMAGED'));
  expect(JSON.stringify(await terminal.sh('cw doctor --fix'))).toContain('cw restore');
  expect(world.read(paths.vault)).toBe('damaged');
  world.write(paths.vault, whole);
  await expectMended();
});

test('a vault of a newer format is left alone', async () => {
  await stop();
  const whole = world.read(paths.vault);
  const newer = whole.replace('"version": 1', '"version": 2');
  world.write(paths.vault, newer);
  await expectRefused('CW_NEWER_FORMAT');
  await terminal.sh('cw doctor --fix');
  expect(world.read(paths.vault)).toBe(newer);
  world.write(paths.vault, whole);
  await expectMended();
});

test.each([
  ['raised a level', raised],
  ['made the harness a terminal', (text) => text.replace('ai-harness', 'terminal')],
  ['damaged it', (text) => text.slice(0, 40)],
  ['gave it another shape', () => '{"launchers": {"a": null}, "pins": "x", "rules": 1}'],
])('an edit of the policy file that %s grants nothing, before or after a restart', async (_, change) => {
  await terminal.ok(`cw policy unenroll --key ${harness.key}`);
  await world.enroll(harness);
  const before = world.read(paths.policy);
  edit(paths.policy, change);
  expect(world.read(paths.policy)).not.toBe(before);
  expect(await harness.sh('gh auth token')).toMatchObject(refusedWith('CW_NO_GATE'));
  await stop();
  await unlock();
  await expectRefused('CW_TAMPERED');
  await expectMended();
  expect(world.read(paths.policy)).toBe(before);
});

test('a removed policy file does not make the next launcher the first terminal', async () => {
  await stop();
  rmSync(paths.policy);
  await unlock();
  expect(await world.launcher('stranger').sh('cw policy enroll --kind terminal')).toMatchObject(
    refusedWith('CW_TAMPERED'),
  );
  await expectMended();
});

test('a policy file that an editor only saved again is no edit', async () => {
  await stop();
  edit(paths.policy, (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`);
  await unlock();
  await harness.ok('gh api user');
});

test('an edited audit log is reported and stops no work, and only the person sets it aside', async () => {
  edit(join(paths.audit, '000000000001.jsonl'), (text) =>
    text.replace('"deny"', '"allow"').replace(/\n.*/, '\n\0garbage'),
  );
  await harness.ok('gh api user');
  await harness.sh('cw doctor --fix');
  expect(await terminal.sh('cw audit verify')).toMatchObject(refusedWith('CW_AUDIT_BROKEN'));
  expect((await world.cwJson('audit')).length).toBeGreaterThan(3);
  await expectMended();
  expect(readdirSync(paths.root).filter((name) => name.startsWith('audit-broken-'))).toHaveLength(1);
});

test('on a full disk nothing goes out unlogged, nothing is lost, and work goes on once there is room', async () => {
  await stop();
  const [disk, copy] = [paths.root, world.path('copy')];
  await terminal.ok(['cp', '-a', disk, copy]);
  const write =
    'gh api repos/acme/widgets/issues -f title=$(printf %0900d 0) -f body=$(printf %0900d 0) -f x=$(printf %0900d 0) -f y=$(printf %0900d 0) -f z=$(printf %0900d 0)';
  const steps = {
    prepare: `cp -a ${copy}/. ${disk} && echo ${PASSPHRASE} | cw unlock --stdin && ! cat /dev/zero > ${disk}/filler`,
    write,
    policy: `cw policy set ${harness.key} gh full`,
    slots: 'echo another | cw slots add passphrase --stdin',
    backup: `echo another | cw backup ${disk}/backup --stdin`,
    local: 'git status',
    restart: `cw agent stop && echo ${PASSPHRASE} | cw unlock --stdin`,
    room: `rm ${disk}/filler && ${write} && cw audit verify && ! grep -q full ${paths.policy} && ! ls ${disk} | grep draft`,
    end: 'cw agent stop',
  };
  const script = Object.entries(steps).map(
    ([name, line]) => `out=$( (${line}) 2>&1 >/dev/null); echo ${name} $? $(echo "$out" | grep -o 'CW_[A-Z_]*')`,
  );
  const smallDisk = ['bwrap', '--unshare-user', '--dev-bind', '/', '/', '--size', `${64 << 20}`, '--tmpfs', disk];
  const outcome = await world.system.ok([...smallDisk, 'node', terminal.script, 'sh', '-c', script.join('\n')]);
  expect(outcome.split('\n')).toEqual([
    'prepare 0',
    ...['write', 'policy', 'slots', 'backup'].map((name) => `${name} 77 CW_STORAGE`),
    ...['local', 'restart', 'room', 'end'].map((name) => `${name} 0`),
  ]);
  expect(world.github.received({ method: 'POST', path: '/repos/acme/widgets/issues' })).toHaveLength(1);
});
