import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { expect, test } from '@jest/globals';
import { Screen, tools } from '../../rig';
import { gatedWorlds, refusedWith } from '../gate/setup';

const start = gatedWorlds();

/** A real sshd on the world's loopback, for an account that exists only in its own mount namespace. Gives `ssh`. */
async function startSshd(world) {
  const bin = dirname(tools.sshd);
  const dir = world.mkdir('sshd');
  await world.system.ok(`for key in host user; do ${bin}/ssh-keygen -q -t ed25519 -N '' -f $key; done`, { cwd: dir });
  const spare = createServer();
  const port = await world.listen(spare);
  await new Promise((resolve) => spare.close(resolve));
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${dir}/host`,
    `AuthorizedKeysFile ${dir}/user.pub`,
    'PidFile none',
    'StrictModes no',
    `SetEnv ${Object.entries(world.env)
      .map(([name, value]) => `"${name}=${value}"`)
      .join(' ')}`,
  ];
  const [uid, gid] = (await world.system.ok('id -u; id -g')).split('\n');
  const account = [
    ...['bwrap', '--unshare-user', '--bind', '/', '/', '--dev', '/dev'],
    ...['--ro-bind', world.write('sshd/passwd', `me:x:${uid}:${gid}::${world.home}:/bin/bash\n`), '/etc/passwd'],
    ...['--ro-bind', world.write('sshd/group', `me:x:${gid}:\n`), '/etc/group'],
    ...['--ro-bind', world.write('sshd/profile', "PS1='remote$ '\n"), '/etc/profile'],
  ];
  const sshd = world.system.start([
    ...account,
    tools.sshd,
    '-D',
    '-e',
    '-f',
    world.write('sshd/config', settings.join('\n')),
  ]);
  await sshd.waitForStderr('Server listening');
  const known = world.write('sshd/known', `[127.0.0.1]:${port} ${world.read('sshd/host.pub')}`);
  return `${bin}/ssh -F /dev/null -o UserKnownHostsFile=${known} -o IdentitiesOnly=yes -i ${dir}/user -p ${port} me@127.0.0.1`;
}

test('an ssh login can be a terminal, and `ssh host COMMAND` never is', async () => {
  const { world, terminal, harness, github } = await start();
  const ssh = await startSshd(world);
  const push = (branch) => `git -C widgets push -q origin HEAD:${branch}`;
  await terminal.ok('cw policy enroll --kind terminal --key ssh:login');
  const screen = await Screen.open(world, { as: null });
  await screen.type(ssh);
  await screen.waitFor('remote$');
  await screen.type(`cw whoami; ${push('by-login')}; echo "status $?"`);
  await screen.waitFor('status 0');
  expect(await screen.text()).toContain('ssh:login');

  for (const from of [terminal, harness]) {
    expect(await from.sh(`${ssh} '${push('by-command')}'`)).toMatchObject(refusedWith('CW_NO_GATE'));
  }
  expect(await harness.sh(`${ssh} -T`, { input: push('by-pipe') })).toMatchObject(refusedWith('CW_NO_GATE'));
  expect((await harness.sh(`${ssh} -tt 'bash -lic "${push('by-pty')}"'`)).status).toBe(77);
  expect(JSON.parse(await terminal.ok(`${ssh} cw whoami --json`))).toMatchObject({ key: 'ssh:command', kind: null });
  expect(await terminal.sh('cw policy enroll --kind terminal --key ssh:command')).toMatchObject(
    refusedWith('CW_POLICY'),
  );
  expect(Object.keys(github.repository('acme/widgets').refs()).filter((ref) => ref.includes('/by-'))).toEqual([
    'refs/heads/by-login',
  ]);
});
