import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { PASSPHRASE, Screen, startKeyring, worlds } from '../rig';

const startWorld = worlds();
/** What the tools and shells themselves write when they run. */
const NOT_OURS = ['.cmdwarden', '.local', '.cache'];

test.each(['new', 'old'])('harden gates the %s gh and git, and unharden leaves the home as it was', async (age) => {
  const world = await startWorld({ gh: age, git: age });
  const { terminal, github } = world;
  world.login();
  world.write('.bashrc', 'alias l=ls', 0o640);
  const before = world.snapshot(NOT_OURS);
  const stockPath = world.env.PATH;

  await world.harden();
  expect(world.filesHolding(github.token)).toEqual([]);
  expect(await terminal.ok('gh api user --jq .login')).toBe('tester');
  expect(await terminal.ok(['git', 'ls-remote', github.cloneUrl('acme/widgets')])).toContain('refs/heads/main');
  expect((await terminal.sh([world.real.gh, 'auth', 'token'])).stdout).toBe('');
  expect((await world.cwJson('harden gh git')).changes).toEqual([]);

  expect(await terminal.ok('cw unharden gh git')).toContain('is back in ~/.config/gh/hosts.yml');
  world.env.PATH = stockPath;
  await terminal.ok('cw unharden gh git');
  expect(world.snapshot(NOT_OURS)).toEqual(before);
  expect(await terminal.ok(['git', 'ls-remote', github.cloneUrl('acme/widgets')])).toContain('refs/heads/main');
});

test('new shells run the shims, which outlive the package', async () => {
  const world = await startWorld();
  const { terminal, paths } = world;
  const env = { PATH: world.env.PATH };
  world.login();
  await world.harden();
  await terminal.ok('cw agent stop');
  rmSync(`${world.packageDir}/dist`, { recursive: true });
  for (const shell of ['bash', 'zsh', 'fish']) {
    expect(await terminal.ok([shell, '-lc', 'command -v gh; git --version'], { env })).toContain(
      `${paths.bin}/gh\ngit version`,
    );
  }
  await terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await terminal.ok('cw unharden gh git');
  expect(await terminal.ok([world.real.gh, 'auth', 'token'])).toBe(world.github.token);
});

test.each(['bash', 'zsh', 'fish'])('the first Tab completes cw in %s', async (shell) => {
  const world = await startWorld();
  world.write('.zshrc', 'autoload -U compinit; compinit -uD\n');
  await world.harden();
  const screen = await Screen.open(world);
  await screen.type(`exec ${shell} -i`);
  await screen.type('echo ready$PWD');
  await screen.waitFor('ready/');
  await screen.press('c', 'w', 'Space', 'u', 'n', 'h', 'Tab');
  expect(await screen.waitFor('cw unharden')).toContain('cw unharden');
});

test('a login that the real gh put in the keyring moves, and goes back there', async () => {
  const world = await startWorld();
  const { terminal, github, real } = world;
  await startKeyring(world);
  await terminal.ok([real.gh, 'auth', 'login', '--with-token'], { input: github.token });
  const inKeyring = async () =>
    (await terminal.sh('secret-tool search --all service gh:github.com')).stdout.split(github.token).length - 1;
  expect(await inKeyring()).toBe(2);

  await world.harden();
  expect(await inKeyring()).toBe(0);
  expect(await terminal.ok('gh api user --jq .login')).toBe('tester');
  const offBus = await terminal.sh('cw unharden gh', {
    env: { DBUS_SESSION_BUS_ADDRESS: undefined, XDG_RUNTIME_DIR: undefined },
  });
  expect(offBus).toMatchObject({ status: 77, stderr: expect.stringContaining('CW_KEYRING') });

  await terminal.ok('cw unharden gh git');
  expect([await inKeyring(), world.filesHolding(github.token)]).toEqual([2, []]);
  await terminal.ok([real.gh, 'auth', 'logout']);
  expect(await inKeyring()).toBe(0);
});

test('a login made after harden is the one that unharden writes back', async () => {
  const world = await startWorld();
  const { terminal, github, real } = world;
  world.login();
  await world.harden();
  const token = github.addAccount('second');
  await terminal.ok('gh auth login --with-token', { input: token });
  expect(world.filesHolding(token)).toEqual([]);
  await terminal.ok('cw unharden gh git');
  expect(await terminal.ok([real.gh, 'api', 'user', '--jq', '.login'])).toBe('second');
  expect(await terminal.ok([real.gh, 'auth', 'token', '--user', 'tester'])).toBe(github.token);
});

// Without `useHttpPath`, git uses a stored line for its whole host, whatever path the line has.
test.each(['/', '/acme/first.git'])('a stored git login for git.example.com%s keeps working', async (path) => {
  const world = await startWorld();
  const other = await world.network.addHost('git.example.com');
  await world.terminal.ok('git config --global credential.helper store');
  world.write('.git-credentials', `https://tester:${other.token}@git.example.com${path}\n`);
  await world.harden();
  expect(await world.terminal.ok(['git', 'ls-remote', other.cloneUrl('acme/widgets')])).toContain('refs/heads/main');
  expect(world.filesHolding(other.token)).toEqual([]);
});

test('an agent killed in the middle of harden loses nothing, and a second run finishes', async () => {
  const world = await startWorld();
  const { terminal, github } = world;
  world.login();
  // Harden asks zsh for ZDOTDIR once the vault has the token and before the original goes.
  world.write('.zshenv', '[ -e ~/killed ] || { : >~/killed; kill -9 $PPID; }\n');
  await expect(world.harden()).rejects.toThrow();
  expect(await terminal.ok([world.real.gh, 'auth', 'token'])).toBe(github.token);
  await world.harden();
  expect(world.filesHolding(github.token)).toEqual([]);
  expect(await terminal.ok('gh api user --jq .login')).toBe('tester');
});
