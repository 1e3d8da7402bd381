import { symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { tools, waitFor } from '../../rig';

export const openssh = (name) => join(dirname(tools.sshd), name);

export async function makeKey(world, path, ...options) {
  world.mkdir(dirname(path));
  await world.system.ok([openssh('ssh-keygen'), '-q', '-N', '', '-C', path, ...options, '-f', world.path(path)]);
  return world.read(`${path}.pub`);
}

/** A real sshd on the world's loopback, for an account `me` that exists only in its own mount namespace. */
export async function startSshd(world, name, { keys, hostKey = 'ed25519', env = {} }) {
  const write = (file, text) => world.write(`../${name}/${file}`, text);
  const publicKey = await makeKey(world, `../${name}/host`, '-t', hostKey);
  const spare = createServer();
  const port = await world.listen(spare);
  await new Promise((resolve) => spare.close(resolve));
  const variables = Object.entries({ SERVER: name, ...env }).map(([key, value]) => `"${key}=${value}"`);
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${world.path(`../${name}/host`)}`,
    `AuthorizedKeysFile ${write('authorized', keys.join(''))}`,
    'PidFile none',
    'StrictModes no',
    'PerSourcePenalties no',
    'MaxAuthTries 20',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'Subsystem sftp internal-sftp',
    `SetEnv ${variables.join(' ')}`,
  ];
  const [uid, gid] = (await world.system.ok('id -u; id -g')).split('\n');
  const log = write('log', '');
  world.system.start([
    ...['bwrap', '--unshare-user', '--bind', '/', '/', '--dev', '/dev'],
    ...['--ro-bind', write('passwd', `me:x:${uid}:${gid}::${world.path(`../${name}`)}:/bin/sh\n`), '/etc/passwd'],
    ...['--ro-bind', write('group', `me:x:${gid}:\n`), '/etc/group'],
    ...[tools.sshd, '-D', '-E', log, '-f', write('config', settings.join('\n'))],
  ]);
  await waitFor('sshd', () => world.read(log).includes('Server listening'));
  return {
    port,
    knownHost: `[127.0.0.1]:${port} ${publicKey}`,
    alias: `Host ${name}\n  HostName 127.0.0.1\n  Port ${port}\n  User me\n`,
    logins: () => world.read(log).match(/Accepted publickey/g)?.length ?? 0,
  };
}

/**
 * Two servers, `alpha` and `beta`, with aliases and known hosts. ssh takes its home from the account database and
 * not from HOME, so each command names the config: `ssh` is the program with that flag.
 */
export async function withServers(world, keys) {
  for (const name of ['ssh', 'scp', 'ssh-add', 'ssh-agent', 'ssh-keygen'])
    symlinkSync(openssh(name), join(world.bin, name));
  const [alpha, beta] = await Promise.all([
    startSshd(world, 'alpha', { keys, hostKey: 'ecdsa' }),
    startSshd(world, 'beta', { keys, hostKey: 'rsa' }),
  ]);
  const known = world.write('.ssh/known_hosts', alpha.knownHost + beta.knownHost);
  const general = `Host *\n  UserKnownHostsFile ${known} # mine\n  BatchMode yes`;
  const config = world.write('.ssh/config', `# My servers\r\n${alpha.alias}\n${beta.alias}\n${general}`, 0o600);
  world.env.GIT_SSH_COMMAND = `ssh -F ${config}`;
  return { alpha, beta, config, ssh: `ssh -F ${config}`, realSsh: `${openssh('ssh')} -F ${config}` };
}
