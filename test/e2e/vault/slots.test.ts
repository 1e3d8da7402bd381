import { randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { readVault, writeVaultFiles } from '../../../src/vault/file';
import { secretSlot } from '../../../src/vault/slots';
import { PASSPHRASE, Screen, startKeyring, worlds } from '../../rig';
import { answered, gatedWorlds, refusedWith } from '../gate/setup';

const startWorld = worlds();
const gatedWorld = gatedWorlds();
const unlock = (world, secret) => world.terminal.sh('cw lock >/dev/null; cw unlock --stdin', { input: secret });

test('a new passphrase or recovery code replaces the old one, and the last of the two stays', async () => {
  const { world, terminal } = await gatedWorld();
  const first = await world.cwJson('slots add recovery');
  const { recoveryCode } = await world.cwJson('slots add recovery');
  const screen = await Screen.open(world);
  await screen.type('cw slots add passphrase');
  await screen.waitFor('New passphrase:');
  await screen.type('a nëw one');
  await screen.waitFor('The same again:');
  await screen.type('a nëw one');
  await screen.waitFor('Replaced the passphrase slot');
  expect(await screen.text()).not.toContain('a nëw one');

  expect(await unlock(world, PASSPHRASE)).toMatchObject(refusedWith('CW_PASSPHRASE'));
  expect(await unlock(world, first.recoveryCode)).toMatchObject(refusedWith('CW_PASSPHRASE'));
  expect(await terminal.sh('cw slots add recovery')).toMatchObject(refusedWith('CW_LOCKED'));
  expect((await unlock(world, recoveryCode.toLowerCase().replaceAll('-', ' '))).status).toBe(0);
  expect(await world.cwJson('slots remove recovery')).toEqual({ slots: ['passphrase'] });
  expect(await terminal.sh('cw slots remove passphrase')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('cw slots add recovery'),
  });
  expect(await terminal.sh('cw slots add passphrase')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--stdin'),
  });
  expect(await terminal.sh('cw slots add keyring')).toMatchObject(refusedWith('CW_KEYRING'));
  expect(await world.cwJson('slots list')).toEqual({ slots: ['passphrase'] });

  await terminal.ok('cw agent stop');
  expect((await unlock(world, 'a ne\u0308w one\r\n')).status).toBe(0);
  await terminal.ok('gh api user && cw audit verify');
  expect([recoveryCode, 'a nëw one'].flatMap((secret) => world.filesHolding(secret))).toEqual([]);
});

test('a harness cannot change the slots, even at Full, and another launcher is asked', async () => {
  const { world, terminal, harness } = await gatedWorld();
  await terminal.ok(`cw policy set ${harness.key} '*' full`);
  await world.watchGate();
  for (const change of ['add passphrase --stdin', 'add recovery', 'add systemd', 'remove recovery']) {
    expect(await harness.sh(`cw slots ${change}`, { input: 'mine' })).toMatchObject({
      ...refusedWith('CW_POLICY'),
      stdout: '',
    });
  }
  expect((await world.cwJson('audit --limit 1'))[0]).toMatchObject({ launcher: harness.key, decision: 'deny' });
  const asked = await answered(world, world.launcher('stranger'), 'cw slots add recovery', 'deny ID');
  expect(asked).toMatchObject({ ...refusedWith('CW_DENIED'), card: { class: 'reveal' }, stdout: '' });
  expect((await unlock(world, PASSPHRASE)).status).toBe(0);
});

test('a slot that was put in the file by hand does not stand for the person', async () => {
  const { world, terminal } = await gatedWorld();
  await terminal.ok('cw agent stop');
  const content = readVault(world.paths);
  writeVaultFiles(world.paths, {
    ...content,
    slots: [...content.slots, await secretSlot('recovery', 'OTHER', randomBytes(32))],
  });
  world.own(world.paths.root);
  await terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  const stranger = world.launcher('stranger');
  expect(await stranger.sh('cw policy enroll --kind terminal --recover --stdin', { input: 'OTHER' })).toMatchObject(
    refusedWith('CW_PASSPHRASE'),
  );
  expect(await world.cwJson('whoami', { from: stranger })).toMatchObject({ kind: null });
  expect(await world.cwJson('audit --limit 1')).toMatchObject([{ launcher: stranger.key, code: 'CW_PASSPHRASE' }]);
});

test("a harness's terminal is never asked for the passphrase", async () => {
  const { world, terminal, harness } = await gatedWorld();
  await terminal.ok('cw lock');
  const screen = await Screen.open(world, { as: harness });
  await screen.type('for words in unlock "save KEY" "harden gh" vault backup; do cw $words; done; echo "ended $?"');
  await screen.waitFor('ended 77');
  expect((await screen.text()).match(/CW_LOCKED/g)).toHaveLength(5);
});

test('a keyring slot opens the vault after a restart, but not after cw lock or without the keyring', async () => {
  const world = await startWorld();
  const { terminal } = world;
  world.login();
  const keyring = await startKeyring(world);
  const { recoveryCode, slots } = await world.cwJson('unlock');
  expect(slots).toEqual(['keyring', 'recovery']);
  await terminal.ok('cw harden gh git');
  world.env.PATH = `${world.paths.bin}:${world.env.PATH}`;
  const harness = await world.enroll(world.harness({ env: { DBUS_SESSION_BUS_ADDRESS: '' } }));
  const entries = async () =>
    (await terminal.ok('secret-tool search --all service CmdWarden')).match(/^secret =/gm)?.length ?? 0;

  await terminal.ok('cw agent stop');
  await harness.ok('gh api user');
  await terminal.ok('cw lock && cw agent stop');
  expect(await harness.sh('gh api user')).toMatchObject(refusedWith('CW_LOCKED'));
  expect(await harness.sh('cw unlock')).toMatchObject(refusedWith('CW_LOCKED'));
  await terminal.ok('cw unlock && cw slots add keyring');
  expect(await entries()).toBe(1);

  await terminal.ok('cw slots remove keyring && cw agent stop');
  expect(await entries()).toBe(0);
  expect(await harness.sh('gh api user')).toMatchObject(refusedWith('CW_LOCKED'));
  await terminal.ok('cw unlock --stdin && cw slots add keyring && cw agent stop', { input: recoveryCode });
  await harness.ok('gh api user');

  await keyring.stop();
  await terminal.ok('cw agent stop');
  expect(await terminal.sh('gh api user')).toMatchObject({
    status: 77,
    stderr: expect.stringMatching(/CW_LOCKED: .*keyring/),
  });
  await terminal.ok('cw unlock --stdin && gh api user', { input: recoveryCode });
});

test('a systemd slot opens the vault with nobody present, on that machine alone, and not after cw lock', async () => {
  const { world, terminal } = await gatedWorld();
  await terminal.ok('cw agent stop');
  /** Runs as root of a user namespace, where a scratch folder holds systemd's host key. */
  const onMachine = (name, line) => {
    const id = world.write(`${name}.id`, `${Buffer.from(name.padEnd(16)).toString('hex')}\n`);
    const mounts = ['--dev-bind', '/', '/', '--tmpfs', '/var/lib', '--bind', world.mkdir(name), '/var/lib/systemd'];
    const machine = ['bwrap', '--unshare-user', '--uid', '0', ...mounts, '--ro-bind', id, '/etc/machine-id'];
    const script = `${line}; status=$?; cw agent stop >/dev/null; exit $status`;
    return world.system.sh([...machine, 'node', terminal.script, 'sh', '-c', script]);
  };
  const added = await onMachine('server', `echo ${PASSPHRASE} | cw unlock --stdin && cw slots add systemd`);
  expect(added).toMatchObject({ status: 0, stderr: '' });
  expect(await onMachine('server', 'gh api user --jq .login')).toMatchObject({ status: 0, stdout: 'tester\n' });
  expect(await onMachine('other', 'gh api user')).toMatchObject({
    status: 77,
    stderr: expect.stringMatching(/CW_LOCKED: .*systemd-creds/),
  });
  expect(await onMachine('server', 'cw lock; cw agent stop; gh api user')).toMatchObject(refusedWith('CW_LOCKED'));
});
