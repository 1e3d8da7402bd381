import { existsSync, lstatSync, rmSync, symlinkSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Client } from '../e2e/console/support';
import { makeKey, withServers } from '../e2e/ssh/support';
import { PASSPHRASE, type World, worlds } from '../rig';

const ODD = `Zoë's 中 (100%) & $HOME/${'long '.repeat(40)}home`;
const SECRET = 'a-value-that-only-this-test-knows';
const startWorld = worlds('all');

describe.each([
  { kind: 'with spaces, signs, other letters and a path too long for a socket', isLinked: false },
  { kind: 'that is a link to such a folder', isLinked: true },
])('a home $kind', ({ isLinked }) => {
  let world: World;
  let servers, before, runLink;
  /** As a new terminal runs it, through the profile. */
  const inShell = (line) => world.terminal.ok(['bash', '-lec', line]);

  beforeAll(async () => {
    world = await startWorld();
    const { home: plain } = world;
    const key = await makeKey(world, `${ODD}/.ssh/id_ed25519`, '-t', 'ed25519');
    servers = await withServers(world, [key]);
    world.write(`${ODD}/.gitconfig`, world.read('.gitconfig'));
    world.write(`${ODD}/.profile`, `PATH=${world.env.PATH}\n`);
    symlinkSync(world.path(ODD), world.path('link'));
    Object.assign(world, { home: world.path(ODD) });
    world.env.HOME = isLinked ? `${plain}/link` : world.home;
    world.paths = await world.newHome('.cmdwarden');
    runLink = world.paths.runLink;
    world.login();
    await world.clone({ dir: `${plain}/widgets` });
    before = world.snapshot(['.cmdwarden', '.local', '.config']);
    await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
    await world.terminal.ok('cw harden gh git ssh');
  });
  afterAll(() => rmSync(runLink, { force: true }));

  // Each test goes on from the one before.
  test('gh, git and ssh work, and cw doctor misses only a desktop', async () => {
    await inShell(`git push -u origin feature; gh pr create -t Title -b Body; ${servers.ssh} alpha true`);
    await inShell(`${servers.realSsh} beta true`);
    expect([world.github.pullRequests.length, servers.alpha.logins(), servers.beta.logins()]).toEqual([1, 1, 1]);
    expect(world.filesHolding(world.github.token)).toEqual([]);
    const { findings } = JSON.parse(await inShell('cw doctor --json || true'));
    expect(findings.filter(({ status }) => status !== 'ok').map(({ check }) => check)).toEqual(['gate']);
  });

  test('the hook, cw inject, the proxy, the console and cw run work', async () => {
    await world.terminal.ok('cw save API --host api.github.com', { input: world.github.token });
    await inShell('cw hook install claude; cw policy deny gh repo delete');
    const [{ hooks }] = JSON.parse(world.read('.claude/settings.json')).hooks.PreToolUse;
    const call = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'gh repo delete a/b' } };
    const harness = await world.enroll(world.harness());
    expect(await harness.ok(hooks[0].command, { input: JSON.stringify(call) })).toContain('CW_POLICY');

    expect(await inShell('cw inject +API -- printenv API')).toBe('[CmdWarden: API]');
    const request = `curl -sS -H 'Authorization: token cw://API' ${world.github.apiUrl('/user')}`;
    expect(await inShell(`eval "$(cw proxy env)"; ${request}`)).toContain('tester');
    expect((await (await Client.signedIn(world)).post('events', {})).vault).toBe('unlocked');
    const inside = `gh pr list; git fetch; ssh-add -l; ! rm ${runLink}`;
    expect(await inShell(`cw run claude --command sh -- -ec '${inside}'`)).toMatch(/Title[^]*ED25519/);
    await inShell('cw delete API');
  });

  test('cw uninstall puts everything back', async () => {
    const dotenv = world.write('app/.env', `API_TOKEN=${SECRET}\n`);
    await inShell('cd ~/app; cw env import .env; cw uninstall --yes');
    expect(world.read(dotenv)).toBe(`API_TOKEN=${SECRET}\n`);
    const made = ['.cmdwarden', '.local', '.config', 'app', '.claude', '.claude.json', '.cache', '.npm'];
    expect(world.snapshot(made)).toEqual(before);
    expect([existsSync(world.paths.vault), lstatSync(runLink, { throwIfNoEntry: false })]).toEqual([false, undefined]);
  });
});

test('no ssh key moves while the short path of a long home is taken', async () => {
  const world = await startWorld();
  world.paths = await world.newHome(ODD);
  world.env.CW_HOME = world.paths.root;
  await makeKey(world, '.ssh/id_ed25519', '-t', 'ed25519');
  const key = world.read('.ssh/id_ed25519');
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  symlinkSync(world.mkdir('elsewhere'), world.paths.runLink);
  const outcome = await world.terminal.sh('cw harden ssh').finally(() => rmSync(world.paths.runLink));
  expect(outcome.stderr).toContain('which is taken');
  expect(world.read('.ssh/id_ed25519')).toBe(key);
});
