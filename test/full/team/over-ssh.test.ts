import { expect, test } from '@jest/globals';
import { makeKey, withServers } from '../../e2e/ssh/support';
import { worlds } from '../../rig';

const startWorld = worlds();

test('a policy is signed and fetched over SSH with a key that is in the vault, as docs/teams.md says', async () => {
  const world = await startWorld();
  const key = await makeKey(world, '.ssh/id_ed25519', '-t', 'ed25519');
  const { realSsh } = await withServers(world, [key]);
  await world.terminal.ok(['git', 'config', '--global', 'core.sshCommand', realSsh]);
  await world.harden('git ssh');
  world.env.SSH_AUTH_SOCK = world.paths.sshSocket;
  world.write('policy/cmdwarden.yaml', `version: 1\nsigners:\n  - ${key}rules:\n  - { name: all, effect: ask }\n`);
  world.cwd = world.path('policy');
  await world.terminal.ok(`
    ssh-keygen -Y sign -f ~/.ssh/id_ed25519 -n cmdwarden-policy < cmdwarden.yaml > cmdwarden.yaml.sig &&
    git init -q && git add . && git commit -q -m First && git clone -q --bare . ~/../alpha/policy.git`);

  expect(await world.terminal.ok('cw policy sync alpha:policy.git')).toContain('Now at version 1');
  // The team's own rule, which asks for everything, does not keep out its next version.
  expect(await world.terminal.ok('cw policy sync')).toContain('Still at version 1');
});
