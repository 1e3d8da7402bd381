import { beforeAll, describe, expect, test } from '@jest/globals';
import { type GitHub, holdsSecret, type Launcher, PASSPHRASE, Screen, type World, worlds } from '../../rig';
import { answered, cardsShown, expectRefusal, hardened } from '../shim/support';
import { accountUsed, filesAnywhereHolding } from './support';

/** Gives out the value in ~/cached. Told to erase that, it takes the one in ~/next. */
const MINTING_HELPER = `#!/bin/sh
case $1 in
  get) echo username=minted; echo password=$(cat ~/cached) ;;
  erase) cp ~/next ~/cached ;;
esac
`;

describe.each(['new', 'old'] as const)('with the %s git', (age) => {
  const startWorld = worlds('all');
  const hosts: Record<string, GitHub> = {};
  let world: World;
  let harness: Launcher;
  let screen: Screen;
  const ok = (line: string, input = '') => world.terminal.ok(line, { input });
  const list = (host: GitHub, user = '') => `git ls-remote ${host.cloneUrl().replace('//', `//${user && `${user}@`}`)}`;
  const fields = ({ host }: GitHub, more = '') => `protocol=https\nhost=${host}\n${more}\n`;

  beforeAll(async () => {
    world = await startWorld({ gh: age, git: age });
    for (const name of ['stored', 'paths', 'typed', 'url', 'minted', 'unknown'])
      hosts[name] = await world.network.addHost(`${name}.example.com`);
    const { stored, paths, minted } = hosts;
    paths.addRepository('acme/gadgets');
    const lines = [
      `tester:${stored.token}@${stored.host}`,
      `second:${stored.addAccount('second')}@${stored.host}`,
      ...['widgets', 'gadgets'].map((name) => `${name}:${paths.addAccount(name)}@${paths.host}/acme/${name}.git`),
    ];
    world.write('.git-credentials', lines.map((line) => `https://${line}\n`).join(''), 0o600);
    world.write('cached', minted.token);
    await ok(`git config --global credential.helper store
      git config --global credential.${paths.origin}.useHttpPath true
      git config --global credential.${minted.origin}.helper ${world.write('mint', MINTING_HELPER, 0o755)}`);
    await hardened(world);
    harness = await world.enroll(world.harness());
    screen = await Screen.open(world);
  });

  test('a password for mail stays with the former helper, and is a reveal for a harness', async () => {
    const mail = 'protocol=smtp\nhost=mail.example.com:587\nusername=me\n';
    const helper = (action: string, from: Launcher, more = '') =>
      from.sh(`git-credential-cmdwarden ${action}`, { input: `${mail}${more}\n` });
    await helper('store', world.terminal, 'password=for-mail\n');
    await helper('erase', harness);
    expect(world.read('.git-credentials')).toContain('smtp://me:for-mail@');
    expect(await helper('get', harness)).toMatchObject({ status: 77, stdout: 'quit=1\n' });

    // As `git send-email` asks: from inside the run, with git's own folder first on PATH.
    world.write('mail/git-send-email', `#!/bin/sh\nexec ${world.real.git} credential fill\n`, 0o755);
    expect(await ok('GIT_EXEC_PATH=~/mail git send-email x.patch', `${mail}\n`)).toContain('password=for-mail');
    await helper('erase', world.terminal, 'password=for-mail\n');
    expect(world.read('.git-credentials')).not.toContain('smtp');
  });

  async function typeLogin(host: GitHub, password: string) {
    await screen.tmux('clear-history');
    await screen.type(`clear; ${list(host)} > /dev/null; echo ${password.slice(-6)}=$?`);
    await screen.waitFor(/Username for .*: *\n*$/);
    await screen.type('tester');
    await screen.waitFor(/Password for .*: *\n*$/);
    await screen.type(password);
    await screen.waitFor(`${password.slice(-6)}=0`);
  }

  async function expectSealed(host: GitHub, token: string) {
    const { status, stderr } = await harness.sh(`GIT_TRACE_CURL=1 GIT_TRACE_REDACT=0 ${list(host)}`);
    expect([status, host.requests.at(-1)?.credential, holdsSecret(stderr, token)]).toEqual([0, token, false]);
    expect(filesAnywhereHolding(world, token)).toEqual([]);
  }

  test('stored logins are moved, and chosen by account and path as before', async () => {
    const { stored, paths } = hosts;
    await expectSealed(stored, stored.token);
    expect(
      await accountUsed(stored, () => ok(list(stored).replace('git ', 'git -c credential.username=second '))),
    ).toBe('second');
    for (const name of ['widgets', 'gadgets'])
      expect(await accountUsed(paths, () => ok(`git ls-remote ${paths.cloneUrl(`acme/${name}`)}`))).toBe(name);
  });

  test("a password typed at git's prompt is sealed from then on, and can be typed again once it is rejected", async () => {
    const { typed } = hosts;
    await typeLogin(typed, typed.token);
    await expectSealed(typed, typed.token);

    typed.accounts.clear();
    const rejected = await harness.sh(list(typed));
    expect(rejected.stderr).toMatch(/CW_EXPIRED: .*tester on typed.example.com[^]*Authentication failed/);
    const renewed = typed.addAccount('tester');
    await typeLogin(typed, renewed);
    await expectSealed(typed, renewed);
  });

  test("credentials in a URL work, and only the person's are kept", async () => {
    const { url, stored } = hosts;
    await ok(list(url, `tester:${url.token}`));
    await expectSealed(url, url.token);
    const own = stored.addAccount('robot');
    expect(await accountUsed(stored, () => harness.ok(list(stored, `tester:${own}`)))).toBe('robot');
    await expectSealed(stored, stored.token);
  });

  test('a harness cannot erase or replace a login, and the person can', async () => {
    const { url } = hosts;
    const token = url.addAccount('tester');
    const input = fields(url, `username=tester\npassword=${token}\n`);
    for (const [verb, action] of Object.entries({ approve: 'store', reject: 'erase' })) {
      expectRefusal(await harness.sh(`git credential ${verb}`, { input }), 'CW_NO_GATE');
      await harness.sh([world.real.git, 'credential', verb], { input });
      await harness.sh(`git-credential-cmdwarden ${action}`, { input });
    }
    await expectSealed(url, url.token);
    await ok('git credential approve', input);
    await expectSealed(url, token);
    await ok('git credential reject', fields(url));
    expect((await harness.sh(list(url))).stderr).toContain('could not read Username');
  });

  test('a helper that mints its value is asked again, for fetch and push', async () => {
    const { minted } = hosts;
    await ok(list(minted));
    const lines = [list(minted), `git push -q ${minted.cloneUrl()} HEAD:refs/heads/pushed`];
    // First the helper knows that its value has expired, then only the server does.
    for (const file of ['cached', 'next']) {
      for (const line of lines) {
        minted.accounts.clear();
        world.write(file, minted.addAccount('minted'));
        expect(await world.terminal.sh(line)).toMatchObject({ status: 0, stderr: '' });
      }
    }
    expect(minted.repository('acme/widgets').refs()).toHaveProperty(['refs/heads/pushed']);
  });

  test('git that misses the shim gets a reveal, which a rule can allow for one program', async () => {
    const editor = await world.enroll(world.launcher('editor'), 'app');
    const fetch = [world.real.git, 'fetch', '-q'];
    expect((await editor.sh(fetch)).stderr).toContain('CW_NO_GATE');
    expect((await world.cwJson('requests')).at(-1)).toMatchObject({ class: 'reveal', launcher: editor.key });
    await ok(`cw policy allow git credential fill --key ${editor.key}`);
    expect(await editor.sh(fetch)).toMatchObject({ status: 0, stderr: '' });
    expect((await harness.sh(fetch)).stderr).toContain('CW_NO_GATE');

    const { unknown } = hosts;
    const line = `${world.bin}/${list(unknown)}`;
    const bare = await editor.sh(line, { env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
    expect(await editor.sh(line)).toEqual(bare);
    const askpass = world.write('askpass', '#!/bin/sh\necho $ANSWER\n', 0o755);
    await editor.ok(line, { env: { GIT_ASKPASS: askpass, ANSWER: unknown.token } });
    await editor.ok(line);
  });

  test('a stranger clones what is public unasked, and is decided when a server wants a login', async () => {
    const { github } = world;
    const stranger = world.launcher('cargo');
    github.addRepository('acme/public', { isPrivate: false });
    let clones = 0;
    const clone = (name: string) => stranger.start(`git clone -q ${github.cloneUrl(name)} ~/clone-${++clones}`);
    const cardsBefore = (await cardsShown(world)).length;
    await ok('cw lock');
    expect(await clone('acme/public').done).toMatchObject({ status: 0, stderr: '' });
    expectRefusal(await clone('acme/widgets').done, 'CW_LOCKED');
    await ok('cw unlock --stdin', PASSPHRASE);
    expect(await accountUsed(github, () => clone('acme/public').done)).toBeUndefined();

    await world.watchGate();
    expect((await answered(world, clone('acme/widgets'))).status).toBe(0);
    expectRefusal(await answered(world, clone('acme/widgets'), 'deny'), 'CW_DENIED');
    expect(await cardsShown(world)).toHaveLength(cardsBefore + 2);
  });
});
