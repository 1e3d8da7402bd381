import { beforeAll, describe, expect, test } from '@jest/globals';
import { holdsSecret, type Launcher, PASSPHRASE, waitFor, type World, worlds } from '../../rig';
import { filesAnywhereHolding } from '../logins/support';
import { agentPid, answered, ended, expectRefusal, hardened } from '../shim/support';

const input = 'protocol=https\nhost=github.com\n\n';
const REVEALS = [
  'gh auth token',
  'gh auth status -t -h github.com',
  'gh config get oauth_token -h github.com',
  'gh auth git-credential get',
  'git credential fill',
  'git-credential-cmdwarden get',
  'git credential-cmdwarden get',
  '$REAL/git credential fill',
];

describe.each(['new', 'old'] as const)('with the %s gh and git', (age) => {
  const startWorld = worlds('all');
  let world: World;
  let harness: Launcher;
  let otherToken: string;

  beforeAll(async () => {
    world = await startWorld({ gh: age, git: age });
    const enterprise = await world.network.addHost('ghe.example.com');
    otherToken = enterprise.token;
    world.login(enterprise);
    await hardened(world);
    world.env.REAL = world.bin;
    harness = await world.enroll(world.harness());
  });

  test.each(REVEALS)('`%s` is refused with nobody to ask', async (line) => {
    const { status, stdout, stderr } = await harness.sh(line, { input });
    expect(status).not.toBe(0);
    expect(stderr).toContain('CW_NO_GATE');
    expect(holdsSecret(stdout + stderr, world.github.token)).toBe(false);
  });

  test('the real gh has no token', async () => {
    for (const line of REVEALS.filter((each) => each.startsWith('gh '))) {
      const { stdout, stderr } = await harness.sh(`$REAL/${line}`, { input });
      expect(stdout + stderr).not.toContain(world.github.token);
    }
    expect((await harness.sh('$REAL/gh api user')).status).not.toBe(0);
  });

  test('an approved command cannot reveal from within', async () => {
    await harness.ok(
      `gh alias set peek '!gh auth token; echo "protocol=https\nhost=github.com" | git credential fill'`,
    );
    const surface = await world.watchGate();
    const { stdout, stderr } = await answered(world, harness.start('gh peek'));
    surface.kill();
    expect(stdout).toBe('');
    expect(stderr.match(/CW_SCOPE/g)).toHaveLength(2);
  });

  test('an approved reveal prints the value, and leaves no file', async () => {
    await world.terminal.ok(`cw policy allow '*' --class reveal`);
    // A run that gets the value has a trusted PATH, in which git finds no subcommand of that name.
    for (const line of REVEALS.filter((each) => each !== 'git credential-cmdwarden get')) {
      const { stdout, stderr } = await harness.sh(line, { input });
      expect(`${line}: ${stdout}${stderr}`).toContain(world.github.token);
    }
    expect(filesAnywhereHolding(world, world.github.token)).toEqual([]);
  });

  test.each(['shim', 'agent', 'shim and agent'])('a reveal leaves no file when its %s is killed', async (victim) => {
    const { token } = world.github;
    const pid = await agentPid(world);
    let release = () => {};
    const held = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
    const removeRoute = world.github.route({ host: 'api.github.com' }, () => held);
    const running = harness.start(['gh', 'auth', 'status', '-t', '-h', 'github.com']);
    await waitFor('the private folder', () => filesAnywhereHolding(world, token).length > 0);
    await waitFor('gh', async () => (await world.system.sh(`pgrep -P ${running.pid}`)).status === 0);
    expect(filesAnywhereHolding(world, otherToken)).toEqual([]);

    await world.system.ok(`kill -STOP ${running.pid}`);
    if (victim.includes('agent')) await world.system.ok(`kill -KILL ${pid}`).then(() => ended(world, pid));
    await world.system.ok(`kill -${victim.includes('shim') ? 'KILL' : 'CONT'} ${running.pid}`);
    const outcome = await running.done;
    release();
    removeRoute();
    if (victim === 'agent') expectRefusal({ ...outcome, stdout: '' }, 'CW_NO_AGENT');
    await waitFor('the folder to go', async () => {
      // This starts the next agent, once the last thread of the killed one has let go of the socket.
      if (victim === 'shim and agent') await world.terminal.ok('git status');
      return filesAnywhereHolding(world, token).length === 0;
    });
    await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  });
});
