import { existsSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { PASSPHRASE, Screen, startKeyring, worlds } from '../rig';

const SECRET = 'q8Zr2LmX0vTn5KdWb7Yc';
const CLAUDE_SETTINGS = '{\r\n\t// mine\r\n\t"sandbox": { "enabled": true, "excludedCommands": ["gh *"] }\r\n}';
const startWorld = worlds();

/** gh and git are the only tools on PATH, whatever this machine has. */
async function furnishedWorld(programs: string[] = []) {
  const world = await startWorld();
  for (const name of ['sh', 'bash', 'env', ...programs]) symlinkSync(`/usr/bin/${name}`, join(world.bin, name));
  world.login();
  world.write('.claude/settings.json', CLAUDE_SETTINGS);
  world.write('.codex/config.toml', 'model = "big" # mine');
  world.write('.profile', 'export A=1');
  return world;
}

async function setUp(world, flags = '') {
  world.env.PATH = world.bin;
  const outcome = await world.terminal.sh(`cw setup --yes --stdin ${flags}`, { input: PASSPHRASE });
  world.env.PATH = `${world.paths.bin}:${world.bin}`;
  return outcome;
}

test('cw setup protects a machine, and cw uninstall gives it back byte for byte without the package', async () => {
  const world = await furnishedWorld(['fish', 'zsh']);
  world.write('app/.env', `# mine\r\nAPI_TOKEN="${SECRET}"\r\n`);
  const before = world.snapshot(['.cmdwarden']);
  world.env.PATH = world.bin;
  const plan = await world.terminal.ok('cw setup --dry-run --sandbox');
  expect(plan).toMatch(/gh +gate [^]*Claude Code +enrol[^]*Codex's sandbox +let gh, git push/);
  expect(await world.terminal.sh('cw setup')).toMatchObject({ status: 2, stderr: expect.stringContaining('--yes') });
  expect(world.snapshot(['.cmdwarden'])).toEqual(before);
  expect(existsSync(world.paths.vault)).toBe(false);

  const { status, stdout, stderr } = await setUp(world, '--sandbox');
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toMatch(/Recovery code[^]*hooks +in place for Claude Code, Codex[^]*No problems found.\n$/);
  expect(world.filesHolding(world.github.token)).toEqual([]);
  expect(await world.cwJson('explain -- gh pr list', { from: world.harness() })).toMatchObject({ decision: 'allow' });
  const installed = world.snapshot(['.cmdwarden']);
  expect(await world.cwJson('setup --yes')).toMatchObject({ ok: true, changes: [] });
  expect(world.snapshot(['.cmdwarden'])).toEqual(installed);

  await world.terminal.ok(
    'cw env import app/.env && cd app && cw mcp install cursor --project && cw canary plant --file .env',
  );
  expect(world.read('app/.env')).not.toContain(SECRET);
  for (const command of ['cw uninstall --yes', 'cw setup --yes'])
    expect(await world.harness().sh(command)).toMatchObject({
      status: 77,
      stderr: expect.stringContaining('CW_POLICY'),
    });
  expect(world.read('.claude/settings.json')).toContain('hook run');

  rmSync(world.packageDir, { recursive: true });
  expect(await world.terminal.ok('cw uninstall --yes')).toMatch(/^✓ removed the hook/);
  expect(world.snapshot(['.cmdwarden'])).toEqual(before);
  expect([world.paths.vault, world.paths.bin, world.paths.run].filter(existsSync)).toEqual([]);
});

test('cw uninstall keeps what only the vault holds until it is exported, and can be run again', async () => {
  const world = await furnishedWorld();
  expect((await setUp(world)).stdout).toContain('`cw hook install codex --sandbox`');
  expect(existsSync(world.path('.codex/rules'))).toBe(false);
  await world.terminal.ok('cw save ONLY_HERE', { input: SECRET });
  expect(await world.terminal.ok('cw uninstall --yes')).toMatch(/only its vault holds ONLY_HERE[^]*--export/);
  expect(world.read('.claude/settings.json')).toBe(CLAUDE_SETTINGS);
  expect(world.filesHolding(SECRET)).toEqual([]);

  expect((await world.terminal.sh('cw uninstall --yes --export .profile')).status).toBe(2);
  expect(await world.cwJson('uninstall --yes --export out.json')).toMatchObject({ deletedHome: true });
  expect(JSON.parse(world.read('out.json')).secrets).toMatchObject([{ name: 'ONLY_HERE', value: SECRET }]);
  expect(statSync(world.path('out.json')).mode & 0o777).toBe(0o600);
  expect((await world.terminal.sh('cw uninstall --yes')).status).toBe(0);
});

test('a file that does not parse stops neither the rest of a set-up nor the return of the logins', async () => {
  const world = await furnishedWorld();
  world.write('.codex/hooks.json', '{ broken');
  const { status, stdout } = await setUp(world);
  expect([status, world.read('.codex/hooks.json')]).toEqual([1, '{ broken']);
  expect(stdout).toMatch(/✗ Codex: CW_CONFIG: .*hooks.json cannot be edited/);
  expect(world.read('.codex/config.toml')).toContain('[mcp_servers.cmdwarden]');

  const hooked = world.read('.claude/settings.json');
  world.write('.claude/settings.json', `${hooked}}`);
  expect(await world.terminal.sh('cw uninstall --yes')).toMatchObject({ status: 1 });
  expect(world.read('.config/gh/hosts.yml')).toContain(world.github.token);
  expect(existsSync(join(world.paths.bin, 'cw'))).toBe(true);
  world.write('.claude/settings.json', hooked);
  await world.terminal.ok('cw uninstall --yes');
  expect(world.read('.claude/settings.json')).toBe(CLAUDE_SETTINGS);
});

test('hooks need no vault, outlive cw unharden, and a home with other files in it is not deleted', async () => {
  const world = await furnishedWorld();
  await world.terminal.ok('cw hook install claude && cw doctor');
  await world.harden('gh');
  await world.terminal.ok('cw unharden gh git');
  expect(await world.terminal.sh([join(world.paths.bin, 'cw'), 'hook', 'run', 'claude'])).toMatchObject({ status: 0 });
  world.write('.cmdwarden/audit.csv', 'mine');
  expect(await world.terminal.ok('cw uninstall --yes')).toContain('also holds audit.csv.');
  expect([world.read('.cmdwarden/audit.csv'), world.read('.claude/settings.json')]).toEqual(['mine', CLAUDE_SETTINGS]);
});

test('on a terminal, the person picks from the plan, and is offered the export', async () => {
  const world = await furnishedWorld(['tmux', 'ps']);
  await startKeyring(world);
  const keyringEntries = async () =>
    (await world.system.sh('/usr/bin/secret-tool search --all service CmdWarden')).stdout;
  world.env.PATH = world.bin;
  const screen = await Screen.open(world);
  await screen.type('cw setup');
  await screen.waitFor('Enter set up');
  await screen.pressUntil('Down', /❯ \[x\] Codex's sandbox/);
  await screen.press('Space');
  await screen.waitFor("[ ] Codex's sandbox");
  await screen.press('Enter');
  await screen.waitFor('No problems found.');
  expect([existsSync(world.path('.codex/hooks.json')), existsSync(world.path('.codex/rules'))]).toEqual([true, false]);
  expect(await keyringEntries()).not.toBe('');

  await world.terminal.ok('cw save ONLY_HERE', { input: SECRET });
  await screen.type('cw uninstall');
  await screen.waitFor('put logins and .env values back');
  await screen.type('y');
  await screen.waitFor('Only the vault holds 0 logins and 1 secret');
  await screen.type('y');
  await screen.waitFor('Undo: cw setup');
  expect(world.read('cmdwarden-secrets.json')).toContain(SECRET);
  expect(await keyringEntries()).toBe('');
});

test('cw setup finds a harness that only runs, and says to restart it', async () => {
  const world = await furnishedWorld(['ps']);
  await world.launcher('node_modules/@google/gemini-cli/gemini.js').ok(['env']);
  const { tasks, notes } = await world.cwJson('setup --dry-run', { env: { PATH: world.bin } });
  expect(tasks.map(({ id }) => id)).toContain('gemini');
  expect(notes).toContainEqual(expect.stringMatching(/^Gemini CLI: It is running/));
});

test('a tool that is no longer gated goes back into the sandboxes', async () => {
  const world = await furnishedWorld();
  await setUp(world, '--sandbox');
  expect(world.read('.claude/settings.json')).toContain('git push *');
  await world.terminal.ok('cw unharden git');
  expect(world.read('.claude/settings.json')).not.toContain('git push');
  expect(world.read('.codex/rules/cmdwarden.rules').match(/pattern=.*\]/g)).toEqual(['pattern=["gh"]']);
  await world.terminal.ok('cw unharden gh');
  expect(existsSync(world.path('.codex/rules'))).toBe(false);
  await world.terminal.ok('cw uninstall --yes');
  expect(world.read('.claude/settings.json')).toBe(CLAUDE_SETTINGS);
});

test("cw setup leaves npm's login for pnpm, and a moved login is never taken for a copy", async () => {
  const world = await furnishedWorld();
  for (const name of ['npm', 'pnpm']) world.write(join(world.bin, name), '#!/bin/sh\necho 10.0.0\n', 0o755);
  const npmrc = `//registry.example.com/:_authToken=${SECRET}\n`;
  world.write('.npmrc', npmrc);
  expect(await setUp(world)).toMatchObject({ status: 0, stdout: expect.stringContaining('in place for pnpm') });
  expect(world.read('.npmrc')).toBe(npmrc);

  const wayBack = 'cw unharden npm && cw harden npm --keep-login';
  expect(await world.terminal.ok('cw harden npm')).toContain(wayBack);
  expect(world.read('.npmrc')).not.toContain(SECRET);
  expect(await world.terminal.sh('cw harden npm --keep-login')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(wayBack),
  });
  await world.terminal.ok(wayBack);
  expect(world.read('.npmrc')).toBe(npmrc);
});
