import { existsSync, statSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { PASSPHRASE, Screen, waitFor, worlds } from '../../rig';
import { refusedWith } from '../gate/setup';
import { makeKey, openssh, withServers } from './support';

const startWorld = worlds();
const KEYS = {
  '.ssh/id_ed25519': ['-t', 'ed25519'],
  '.ssh/id_rsa': ['-t', 'rsa', '-b', '2048'],
  '.ssh/work/id_ecdsa': ['-t', 'ecdsa', '-b', '521'],
  '.ssh/old.pem': ['-t', 'rsa', '-b', '2048', '-m', 'PEM'],
  'keys/named in config': ['-t', 'ecdsa', '-m', 'PKCS8'],
};
const only = (world, key) => `-o IdentitiesOnly=yes -i '${world.path(key)}'`;
const inNewShell = (world, command) => `. ${world.paths.root}/shell/env.sh; ${command}`;

test('keys of each kind move into the vault, work for the person, and come back as they were', async () => {
  const world = await startWorld();
  const { terminal } = world;
  const keys = await Promise.all(Object.entries(KEYS).map(([path, options]) => makeKey(world, path, ...options)));
  const { alpha, ssh, realSsh } = await withServers(world, keys);
  world.write('.ssh/config', `Include conf.d/*\n${world.read('.ssh/config')}`);
  world.write('.ssh/conf.d/work', 'Host work\n  identityfile = "~/keys/named in config"\n');
  world.write('.ssh/broken', '-----BEGIN RSA PRIVATE KEY-----\nAAAA\n');
  await terminal.ok('chmod 400 .ssh/old.pem && rm .ssh/old.pem.pub');
  const before = world.snapshot(['.cmdwarden']);
  const config = world.read('.ssh/config');
  const secrets = Object.keys(KEYS).map((path) => world.read(path).split('\n')[3]);

  expect(await world.harden('git')).toContain('Pushes over SSH');
  expect((await terminal.sh('cw doctor')).stdout).toContain('cw harden ssh');
  const screen = await terminal.ok('cw harden git ssh');
  expect(screen).toMatch(/pinned ssh \d+\.\d/);
  expect(screen).toContain('~/.ssh/broken is damaged');
  expect(screen).not.toContain('Pushes over SSH');
  expect(secrets.flatMap((secret) => world.filesHolding(secret))).toEqual([]);
  expect(world.read('.ssh/config').endsWith(config)).toBe(true);
  expect((await terminal.ok(inNewShell(world, 'ssh-add -l'))).split('\n')).toHaveLength(keys.length);
  for (const key of Object.keys(KEYS)) await terminal.ok(`${ssh} ${only(world, key)} alpha true`);
  await terminal.ok(`${realSsh} beta true`);
  expect(await terminal.ok('cw harden git ssh')).not.toContain('moved');

  const bare = await terminal.sh(`${realSsh} -o IdentityAgent=none ${only(world, '.ssh/id_ed25519')} alpha true`);
  expect(bare).toMatchObject({ status: 255, stderr: expect.stringContaining('Permission denied') });
  const harness = await world.enroll(world.harness());
  expect(await harness.sh(`${ssh} alpha true`)).toMatchObject(refusedWith('CW_NO_GATE'));
  expect((await harness.sh(`${realSsh} alpha true`)).status).toBe(255);
  expect(alpha.logins()).toBe(keys.length);

  // The agent's own git gets as far as a team's repository.
  await terminal.ok(`git init -q --bare ../alpha/team.git && git config --global core.sshCommand '${realSsh}'`);
  const sync = await terminal.sh(`cw policy sync me@alpha:team.git --signer SHA256:${'A'.repeat(43)}`);
  expect(sync.stderr).toContain('has no cmdwarden.yaml');
  await terminal.ok('git config --global --remove-section core');

  await terminal.ok('cw agent stop');
  await terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await terminal.ok(`${realSsh} alpha true`);

  await terminal.ok('cw unharden git ssh');
  expect(world.snapshot(['.cmdwarden'])).toEqual(before);
  expect(statSync(world.path('.ssh/old.pem')).mode & 0o777).toBe(0o400);
  expect(existsSync(world.paths.sshSocket)).toBe(false);
}, 120_000);

test('a key with a passphrase moves when that is typed, and a newer key under its name is not overwritten', async () => {
  const world = await startWorld();
  const { terminal } = world;
  const key = await makeKey(world, '.ssh/id_ed25519', '-t', 'ed25519', '-a', '2', '-N', 'sésame ouvre');
  const { ssh } = await withServers(world, [key]);
  const original = world.read('.ssh/id_ed25519');
  expect(await world.harden('ssh')).toContain('~/.ssh/id_ed25519 has a passphrase, so it stays');
  expect(world.read('.ssh/id_ed25519')).toBe(original);

  const screen = await Screen.open(world, { columns: 150 });
  await screen.type('cw harden ssh');
  await screen.waitFor('Passphrase of ~/.ssh/id_ed25519');
  await screen.type('wrong');
  await screen.waitFor('That was not it');
  await screen.type('sésame ouvre');
  await screen.waitFor('into the vault');
  await terminal.ok(`${ssh} alpha true`);

  await terminal.ok('rm .ssh/id_ed25519*');
  await makeKey(world, '.ssh/id_ed25519', '-t', 'ed25519');
  const newer = world.read('.ssh/id_ed25519');
  expect((await terminal.sh('cw doctor')).stdout).toMatch(
    /the SSH key \S+ is in ~\/.ssh\/id_ed25519, outside the vault/,
  );
  await terminal.ok('cw unharden ssh');
  expect(world.read('.ssh/id_ed25519')).toBe(newer);
  expect(await terminal.ok('cat .ssh/id_ed25519.old-*')).toBe(original.trim());
}, 120_000);

test("an existing agent's keys, and keys from ssh-add, are served through the gate", async () => {
  const world = await startWorld();
  const { terminal } = world;
  const kinds = { theirs: 'ed25519', rsa: 'rsa', ecdsa: 'ecdsa', ed25519: 'ed25519' };
  const keys = await Promise.all(
    Object.entries(kinds).map(([name, type]) => makeKey(world, `../keys/${name}`, '-t', type)),
  );
  const { alpha, ssh, realSsh } = await withServers(world, keys);
  const socket = world.path('their-agent');
  world.system.start([openssh('ssh-agent'), '-D', '-a', socket]);
  await waitFor('the agent', () => existsSync(socket));
  await terminal.ok('ssh-add ../keys/theirs', { env: { SSH_AUTH_SOCK: socket } });
  world.write('.ssh/config', `${world.read('.ssh/config')}\n  IdentityAgent ~/their-agent\n`);
  expect(await world.harden('ssh')).toContain('the agent at ~/their-agent');

  const harness = await world.enroll(world.harness());
  await terminal.ok(`${ssh} alpha true`);
  expect((await harness.sh(`${realSsh} alpha true`)).status).toBe(255);
  expect(alpha.logins()).toBe(1);

  await terminal.ok(inNewShell(world, 'ssh-add -t 600 ../keys/rsa ../keys/ecdsa && ssh-add ../keys/ed25519'));
  for (const name of ['rsa', 'ecdsa', 'ed25519'])
    await terminal.ok(`${ssh} ${only(world, `../keys/${name}.pub`)} alpha true`);
  expect((await harness.sh(inNewShell(world, 'ssh-add -D'))).status).toBe(1);
  await terminal.ok(inNewShell(world, 'ssh-add -d ../keys/rsa'));
  expect((await terminal.ok(inNewShell(world, 'ssh-add -l'))).match(/keys\/\w+/g)).toEqual([
    'keys/ecdsa',
    'keys/ed25519',
    'keys/theirs',
  ]);
}, 120_000);
