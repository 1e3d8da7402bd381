import { beforeAll, describe, expect, test } from '@jest/globals';
import { type GitHub, Screen, startKeyring, type World, worlds } from '../../rig';
import { answered, cardsShown, expectRefusal, hardened } from '../shim/support';
import { accountUsed, filesAnywhereHolding } from './support';

describe.each(['new', 'old'] as const)('with the %s gh', (age) => {
  const startWorld = worlds('all');
  let world: World;
  let github: GitHub;
  let enterprise: GitHub;
  const ok = (line: string, input = '') => world.terminal.ok(line, { input });
  const user = (host = 'github.com') => ok(`gh api user -q .login --hostname ${host}`);

  beforeAll(async () => {
    world = await startWorld({ gh: age, git: age });
    ({ github } = world);
    enterprise = await world.network.addHost('ghe.example.com');
    await startKeyring(world);
    world.env.GH_BROWSER = 'true';
    await hardened(world);
  });

  async function expectOnlyInVault() {
    for (const token of [...github.accounts.keys(), ...enterprise.accounts.keys()])
      expect(filesAnywhereHolding(world, token)).toEqual([]);
    // The real gh reads the keyring.
    for (const { host } of [github, enterprise])
      expect((await world.terminal.sh([world.real.gh, 'auth', 'token', '-h', host])).stdout).toBe('');
  }

  test('login --with-token adds an Enterprise host, for gh and git', async () => {
    await ok('gh auth login -h ghe.example.com --with-token', enterprise.addAccount('staff'));
    expect([await user(), await user('ghe.example.com')]).toEqual(['tester', 'staff']);
    expect(await accountUsed(enterprise, () => ok(`git ls-remote ${enterprise.cloneUrl()}`))).toBe('staff');
    expect(await ok('gh auth status 2>&1')).toMatch(/(?=[^]*tester)(?=[^]*staff)/);
    await expectOnlyInVault();
  });

  test('a bad token changes nothing', async () => {
    expect((await world.terminal.sh('gh auth login --with-token', { input: 'gho_wrong' })).status).toBe(1);
    expect(await user()).toBe('tester');
  });

  test('the device flow and refresh work on a terminal, with no question about git', async () => {
    const screen = await Screen.open(world);
    for (const verb of ['login -p https --web', 'refresh -s gist']) {
      await screen.type(`clear; gh auth ${verb} -h github.com; echo ${verb.split(' ')[0]}=$?`);
      const [, status] = await screen.pressUntil(
        age === 'old' ? 'y\n' : 'Enter',
        new RegExp(`${verb.split(' ')[0]}=(\\d+)`),
      );
      const text = await screen.text();
      expect([status, text]).toEqual(['0', expect.stringContaining('CmdWarden stored the login of tester')]);
      expect(text).not.toContain('Authenticate Git');
      await user();
      expect(github.requests.at(-1)?.credential).toBe([...github.accounts.keys()].at(-1));
    }
    await expectOnlyInVault();
  });

  test("setup-git leaves CmdWarden as git's helper", async () => {
    const before = world.read('.gitconfig');
    expect(await ok('gh auth setup-git 2>&1')).toContain('already');
    expect(world.read('.gitconfig')).toBe(before);
    await ok('git fetch');
  });

  // The older gh knows one account for each host.
  if (age === 'new') {
    test('accounts are added, switched, shown and removed', async () => {
      const token = github.addAccount('second');
      await ok('gh auth login --with-token', token);
      expect([await user(), await accountUsed(github, () => ok('git fetch'))]).toEqual(['second', 'second']);
      await ok('gh auth switch -h github.com -u tester');
      expect([await user(), await accountUsed(github, () => ok('git fetch'))]).toEqual(['tester', 'tester']);
      await expectOnlyInVault();
      await ok('cw policy allow gh auth token');
      expect(await ok('gh auth token --user second')).toBe(token);
      await ok('gh auth logout -h github.com -u second');
      expect((await world.terminal.sh('gh auth token --user second')).status).toBe(1);
      expect(await user()).toBe('tester');
    });
  }

  test('logout removes one host', async () => {
    await ok('gh auth logout -h ghe.example.com');
    expect((await world.terminal.sh('gh api user --hostname ghe.example.com')).status).not.toBe(0);
    expect(await user()).toBe('tester');
  });

  test('a login that is killed halfway loses nothing, not even what another did meanwhile', async () => {
    const token = github.addAccount('halfway');
    let removeRoute = () => {};
    const reached = new Promise<void>((resolve) => {
      removeRoute = github.route({ path: '/' }, () => new Promise(() => resolve()));
    });
    const running = world.terminal.start(['gh', 'auth', 'login', '--with-token'], { input: token });
    await reached;
    removeRoute();
    await ok('gh auth login -h ghe.example.com --with-token', enterprise.token);
    running.kill('SIGKILL');
    await running.done;
    await expectOnlyInVault();
    expect([await user(), await user('ghe.example.com')]).toEqual(['tester', 'tester']);
  });

  test('the person saw no card, and a harness gets one', async () => {
    expect(await cardsShown(world)).toEqual([]);
    const harness = await world.enroll(world.harness());
    await ok(`cw policy set ${harness.key} gh full`);
    for (const verb of ['login --with-token', 'logout', 'refresh', 'switch'])
      expectRefusal(await harness.sh(`gh auth ${verb} -h github.com`), 'CW_NO_GATE');
    await world.watchGate();
    const login = harness.start('gh auth login --with-token', { input: github.addAccount('robot') });
    expect((await answered(world, login)).status).toBe(0);
    expect(await user()).toBe('robot');
    await expectOnlyInVault();
  });
});
