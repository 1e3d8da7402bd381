import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { blobOf, fingerprintOf, signWith } from '../../../src/ssh/keys';
import { strings, uint32 } from '../../../src/ssh/wire';
import { waitFor, worlds } from '../../rig';
import { answered, refusedWith } from '../gate/setup';
import { makeKey, openssh, withServers } from './support';

const startWorld = worlds('all');
let world, terminal, harness, alpha, beta, ssh, realSsh, config, remote;

const cards = async () => new Set((await world.cwJson('audit --limit 1000')).flatMap((row) => row.request ?? [])).size;
const branchesOn = (server) =>
  terminal.ok(`git -C ${world.path(`../${server}/repo.git`)} branch --format='%(refname:short)'`);

beforeAll(async () => {
  world = await startWorld();
  ({ terminal } = world);
  const key = await makeKey(world, '.ssh/id_ed25519', '-t', 'ed25519');
  ({ alpha, beta, ssh, realSsh, config } = await withServers(world, [key]));
  remote = 'alpha:repo.git';
  await terminal.ok(`git init -q --bare ../alpha/repo.git && git init -q --bare ../beta/repo.git && git init -q work`);
  world.cwd = world.path('work');
  await terminal.ok(`git remote add origin ${remote} && git commit -q --allow-empty -m first`);
  await terminal.ok('git init -q --bare ../../alpha/acme/widgets.git');
  world.write('.ssh/config', alpha.alias.replace('alpha', 'github.com') + world.read('.ssh/config'));
  world.login();
  await world.harden('gh git ssh');
  harness = await world.enroll(world.harness());
  await world.watchGate();
  await terminal.ok('git push -q origin main');
}, 120_000);

test("a harness's fetch shows no card, and its push exactly one, with the shim of ssh or without", async () => {
  for (const [branch, command] of [
    ['shimmed', ssh],
    ['real', realSsh],
    ['debian', `/usr/bin/ssh -F ${config}`],
  ]) {
    const options = { env: { GIT_SSH_COMMAND: command } };
    const before = await cards();
    await harness.ok('git fetch', options);
    expect(await cards()).toBe(before);
    const push = await answered(world, harness, `git push origin HEAD:${branch}`, 'approve ID', options);
    expect(push).toMatchObject({ status: 0, card: { tool: 'git', target: { host: 'alpha', branches: [branch] } } });
    expect(await cards()).toBe(before + 1);
    expect(await branchesOn('alpha')).toContain(branch);
  }
});

test('an approved push cannot sign for another destination, another command or a second push', async () => {
  const lying = world.write('lying', world.read('.ssh/config').replaceAll(`Port ${alpha.port}`, `Port ${beta.port}`));
  const tries = [
    `${ssh} beta true`,
    `${realSsh} beta "git-receive-pack 'repo.git'"`,
    `${ssh} alpha true`,
    `${realSsh} alpha true`,
    'git push origin HEAD:smuggled --no-verify',
  ];
  world.write(
    'hooks/pre-push',
    `#!/bin/sh\n${tries.map((line) => `${line} </dev/null || echo refused`).join('\n')}\n`,
    0o755,
  );
  const [logins, before] = [beta.logins(), await cards()];
  const hooked = await answered(world, harness, `git -c core.hooksPath=${world.path('hooks')} push origin HEAD:hooked`);
  expect(hooked.status).toBe(0);
  expect(hooked.stdout.match(/^refused/gm)).toHaveLength(tries.length);
  expect(await branchesOn('alpha')).not.toContain('smuggled');

  const env = { GIT_SSH_COMMAND: `ssh -F ${lying}` };
  const redirected = await answered(world, harness, 'git push origin HEAD:elsewhere', 'approve ID', { env });
  expect(redirected.stderr).toContain('CmdWarden: CW_SCOPE');
  expect([beta.logins(), await cards()]).toEqual([logins, before + 2]);
});

test('gh pushes over SSH within its one card, and a push over HTTPS covers none over SSH', async () => {
  const overSsh = 'me@github.com:acme/widgets.git';
  const pushed = () => terminal.ok(`git -C ${world.path('../alpha/acme/widgets.git')} branch`);
  const options = { cwd: world.path('clone') };
  await terminal.ok(`git clone -q ${world.github.cloneUrl('acme/widgets')} ${options.cwd}`);
  world.write(
    'clone/.git/hooks/pre-push',
    `#!/bin/sh\nexec ${world.real.git} push --no-verify ${overSsh} HEAD:main\n`,
    0o755,
  );
  expect((await answered(world, harness, 'git push origin HEAD:plain', 'approve ID', options)).stderr).toContain(
    'CW_SCOPE',
  );
  expect(await pushed()).toBe('');

  await terminal.ok(
    'rm .git/hooks/pre-push && git remote remove origin && gh config set -h github.com git_protocol ssh',
    options,
  );
  await terminal.ok(`git config url.me@github.com:.insteadOf git@github.com:`, options);
  world.github.route({ operation: 'RepositoryCreate' }, () => ({
    json: {
      data: {
        createRepository: {
          repository: { id: 'R', name: 'widgets', owner: { login: 'acme' }, url: 'https://github.com/acme/widgets' },
        },
      },
    },
  }));
  world.github.route({ path: '/users/acme' }, () => ({ json: { type: 'User', node_id: 'U' } }));
  const before = await cards();
  expect(
    await answered(world, harness, 'gh repo create acme/widgets --private --source . --push', 'approve ID', options),
  ).toMatchObject({ status: 0 });
  expect([await pushed(), await cards()]).toEqual([expect.stringContaining('main'), before + 1]);
});

test('the real git and the real ssh by their full paths ask, for the server that proved itself', async () => {
  const env = { GIT_SSH_COMMAND: realSsh };
  const push = await answered(world, harness, `${world.real.git} push origin HEAD:direct`, 'approve ID', { env });
  expect(push).toMatchObject({ status: 0, card: { tool: 'ssh', class: 'write', target: { host: 'alpha' } } });
  const claimed = await answered(world, harness, `${realSsh} -F ${world.path('lying')} alpha 'echo $SERVER'`);
  expect(claimed).toMatchObject({ stdout: 'beta\n', card: { target: { host: `127.0.0.1:${beta.port}` } } });
});

test('a fetch cannot leave a connection open for more', async () => {
  const master = `-o ControlMaster=yes -o ControlPersist=60 -o ControlPath=${world.path('master')}`;
  await harness.ok('git fetch', { env: { GIT_SSH_COMMAND: `${ssh} ${master}` } });
  expect(readdirSync(world.home)).not.toContain('master');
  const seenOnlyBySsh = `${openssh('ssh')} -F /proc/self/root${config}`;
  for (const command of [`${realSsh} ${master}`, seenOnlyBySsh]) {
    const fetch = harness.start('git fetch', { env: { GIT_SSH_COMMAND: command, GIT_SSH_VARIANT: 'ssh' } });
    expect(await world.waitForCard(({ state }) => state === 'waiting')).toMatchObject({ tool: 'ssh', class: 'write' });
    fetch.kill('SIGKILL', { group: true });
    await fetch.done;
    await waitFor('its card to go', async () =>
      (await world.cwJson('requests')).every(({ state }) => state !== 'waiting'),
    );
  }
});

test('scp, rsync and a jump host each take one card from a harness, and none from the person', async () => {
  const file = world.write('file', 'content');
  const commands = [
    `scp -F ${config} ${file} alpha:copied`,
    `rsync -e '${ssh}' ${file} alpha:synced`,
    `${ssh} -J alpha beta 'echo content > ../alpha/jumped'`,
  ];
  const before = await cards();
  for (const command of commands) await terminal.ok(command);
  for (const name of ['copied', 'synced', 'jumped']) expect(world.read(`../alpha/${name}`)).toContain('content');
  for (const command of commands) expect(await answered(world, harness, command)).toMatchObject({ status: 0 });
  expect(await cards()).toBe(before + commands.length);
});

test('a rule on a host holds under each of its names, and for scp', async () => {
  const { id } = await world.cwJson(`policy deny ssh --host 127.0.0.1:${beta.port}`);
  const logins = beta.logins();
  for (const command of [`${ssh} beta true`, `${realSsh} beta true`, `scp -F ${config} ${config} beta:`])
    expect((await terminal.sh(command)).stderr).toContain('agent refused');
  expect(await harness.sh(`${ssh} beta "git-upload-pack 'repo.git'"`)).toMatchObject(refusedWith('CW_POLICY'));
  expect(beta.logins()).toBe(logins);
  await terminal.ok(`cw policy remove ${id}`);
});

test('twenty signed commits in a rebase show no card, and any other signature asks', async () => {
  const key = world.path('.ssh/id_ed25519');
  const signers = world.write('signers', `tester@example.com ${world.read('.ssh/id_ed25519.pub')}`);
  const git = `git -c gpg.format=ssh -c user.signingKey=${key} -c gpg.ssh.allowedSignersFile=${signers}`;
  const before = await cards();
  await harness.ok(`for n in $(seq 20); do ${world.real.git} commit -q --allow-empty -m $n; done`);
  await harness.ok(`${git} rebase -q -f -S HEAD~20`);
  expect(await harness.ok(`${git} log -20 --format=%G?`)).toBe(Array(20).fill('G').join('\n'));
  expect(await cards()).toBe(before);
  const env = { SSH_AUTH_SOCK: world.paths.sshSocket };
  const policy = await answered(world, harness, `ssh-keygen -Y sign -n cmdwarden-policy -f ${key}`, 'approve ID', {
    env,
    input: 'x',
  });
  expect(policy).toMatchObject({ status: 0, card: { args: ['sign', 'cmdwarden-policy'] } });
});

test('a forwarded agent is decided again for the next server', async () => {
  const onward = `${realSsh} -o IdentityAgent=SSH_AUTH_SOCK beta true`;
  const logins = beta.logins();
  const forwarded = await answered(world, harness, `${ssh} -A alpha '${onward}'`);
  expect(forwarded).toMatchObject({ ...refusedWith('CW_SCOPE'), card: { class: 'reveal' } });
  expect(beta.logins()).toBe(logins);
  expect(await answered(world, terminal, `${realSsh} -A alpha '${onward}'`)).toMatchObject({ status: 0 });
  expect(beta.logins()).toBe(logins + 1);
});

const FAILED = '0000000105';
const bindMessage = (hostKey, signature, forwards = 0) =>
  Buffer.concat([Buffer.of(27), strings('session-bind@openssh.com', hostKey, 'id', signature), Buffer.of(forwards)]);
const ownKey = () => Buffer.from(world.read('.ssh/id_ed25519.pub').split(' ')[1], 'base64');
const signMessage = (...data) => Buffer.concat([Buffer.of(13), strings(ownKey(), Buffer.concat(data)), uint32(0)]);
const loginMessage = (hostKey) =>
  signMessage(
    strings('id'),
    Buffer.of(50),
    strings('me', 'ssh-connection', hostKey ? 'publickey-hostbound-v00@openssh.com' : 'publickey'),
    Buffer.of(1),
    strings('ssh-ed25519', ownKey(), ...(hostKey ? [hostKey] : [])),
  );

/** Sends these from a program that is not ssh, then a length past the limit, which ends the connection. */
function approvedFromProgram(...messages) {
  const sent = Buffer.concat([strings(...messages), uint32(1 << 30)]);
  const client = `const socket = require('net').connect(process.argv[1]).on('data', (data) => process.stdout.write(data.toString('hex')));
    socket.write(Buffer.from('${sent.toString('hex')}', 'hex'))`;
  return answered(world, world.harness(), ['node', '-e', client, world.paths.sshSocket]);
}

test('a login for a session that no server proved is asked about with no host, and bad messages are refused', async () => {
  const hostKey = Buffer.from(alpha.knownHost.split(' ')[2], 'base64');
  const bind = bindMessage(hostKey, strings('ecdsa-sha2-nistp256', strings(Buffer.of(1), Buffer.of(1))));
  const { card, stdout } = await approvedFromProgram('', Buffer.of(13, 0), bind, loginMessage());
  expect([card.class, card.target]).toEqual(['write', {}]);
  expect(stdout).toMatch(new RegExp(`^(${FAILED}){3}000000580e`));
});

test("another program's login is for the host that it binds only if it names that host's key", async () => {
  const { privateKey } = generateKeyPairSync('ed25519');
  const hostKey = blobOf(privateKey);
  const bind = bindMessage(hostKey, signWith(privateKey, Buffer.from('id'), 0));
  expect((await approvedFromProgram(bind, loginMessage())).card.target).toEqual({});
  expect((await approvedFromProgram(bind, loginMessage(hostKey))).card.target).toEqual({
    host: fingerprintOf(hostKey),
  });
});

test('a forwarded connection whose proof cannot be checked does not sign commits as a local one', async () => {
  const commit = signMessage(Buffer.from('SSHSIG'), strings('git', '', 'sha512', 'hash'));
  const { card } = await approvedFromProgram(bindMessage(strings('ssh-of-the-future'), '', 1), commit);
  expect(card).toMatchObject({ class: 'write', args: ['sign', 'git'] });
});

test('`ssh-add -x` does not claim to lock keys that would go on signing', async () => {
  const ask = world.write('ask', '#!/bin/sh\necho word\n', 0o755);
  const env = { SSH_AUTH_SOCK: world.paths.sshSocket, SSH_ASKPASS: ask, SSH_ASKPASS_REQUIRE: 'force' };
  const behind = world.path('behind.sock');
  await terminal.ok(`ssh-agent -a ${behind} >/dev/null 2>&1`);
  expect((await terminal.sh('ssh-add -x', { env: { ...env, CW_SSH_AGENT: behind } })).stderr).toContain(
    'Failed to lock',
  );
});

test('a session shares one connection, which ends with its grant', async () => {
  const masters = async () => (await terminal.ok('ps -eo args')).match(/\[mux\]/g)?.length ?? 0;
  const folders = () => readdirSync(world.paths.root).filter((name) => name.startsWith('ssh-'));
  await answered(world, harness, `${ssh} alpha true`);
  expect(await masters()).toBe(0);

  for (const end of [(launcher) => launcher.process.kill(), () => terminal.ok('cw lock')]) {
    const launcher = world.harness();
    const logins = alpha.logins();
    expect((await answered(world, launcher, `${ssh} alpha true`, 'approve ID --session')).status).toBe(0);
    for (const word of ['one', 'two']) expect(await launcher.ok(`${ssh} alpha echo ${word}`)).toBe(word);
    expect([alpha.logins(), await masters()]).toEqual([logins + 1, 1]);
    expect(statSync(`${world.paths.root}/${folders()[0]}`).mode & 0o777).toBe(0o700);
    await end(launcher);
    await waitFor('the connection to end', async () => (await masters()) + folders().length === 0);
  }
  expect(await terminal.sh(`${ssh} alpha true`)).toMatchObject(refusedWith('CW_LOCKED'));
  expect((await terminal.sh(`${realSsh} alpha true`)).status).toBe(255);
});
