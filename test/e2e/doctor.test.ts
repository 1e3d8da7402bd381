import { expect, test } from '@jest/globals';
import { PASSPHRASE, worlds } from '../rig';

const startWorld = worlds();

async function hardened() {
  const world = await startWorld();
  world.login();
  await world.harden();
  return world;
}

async function doctor(world, flags = '', options = {}) {
  const { status, stdout, stderr } = await world.terminal.sh(`cw doctor --json ${flags}`, options);
  expect(stderr).toBe('');
  const { findings, fixed } = JSON.parse(stdout);
  const lines = (wanted) =>
    findings
      .filter((finding) => finding.status === wanted)
      .map(({ check, code, message }) => [check, code, message].filter(Boolean).join(': '));
  const problems = lines('problem');
  expect(findings.filter((finding) => finding.status !== 'ok' && !finding.fix)).toEqual([]);
  expect(status).toBe(problems.length > 0 ? 1 : 0);
  expect(stdout).not.toContain(world.github.token);
  return { problems, warnings: lines('warning'), passed: lines('ok'), fixed };
}

const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test('in a new home it says what to do and creates nothing', async () => {
  const world = await startWorld();
  const before = world.snapshot([]);
  expect(await world.terminal.ok('cw doctor --fix')).toMatch(/no tool is hardened\n.*cw harden gh git/);
  expect(world.snapshot([])).toEqual(before);
});

test('a hardened machine passes, and a locked vault is its only problem after the agent stops', async () => {
  const world = await hardened();
  const { problems, passed } = await doctor(world);
  expect(problems).toEqual([]);
  expect(passed).toEqual(
    expect.arrayContaining(
      like(/new bash/, /new zsh/, /new fish/, /enrolled as terminal/, /tester on github.com/, /^pins: gh 2/),
    ),
  );
  await world.terminal.ok('cw agent stop');
  expect((await doctor(world, '--fix')).problems).toEqual(like(/CW_LOCKED/));
});

test('it finds and mends a lost shim, a reordered PATH, a later helper and a token that came back', async () => {
  const world = await hardened();
  const { terminal, real, paths } = world;
  await terminal.ok([real.gh, 'auth', 'login', '--with-token', '--insecure-storage'], { input: world.github.token });
  world.write('.gitconfig', `${world.read('.gitconfig')}[credential]\n\thelper = store\n`);
  world.write('.profile', `${world.read('.profile')}PATH=/usr/bin:$PATH\n`);
  await terminal.ok(['rm', `${paths.bin}/cmdwarden`]);
  expect((await doctor(world)).problems).toEqual(
    like(/^shims: .*cmdwarden$/, /^path: a new bash \(login, interactive login\)/, /^git: /, /^logins: .*hosts.yml/),
  );
  expect(await doctor(world, '--fix')).toMatchObject({
    problems: [],
    fixed: expect.arrayContaining(like(/moved the login/)),
  });
  expect(world.filesHolding(world.github.token)).toEqual([]);
});

test('--fix never accepts a changed binary', async () => {
  const world = await startWorld();
  const wrapper = `#!/bin/sh\nexec ${world.real.gh} "$@"\n`;
  world.write('own/gh', wrapper, 0o755);
  world.env.PATH = `${world.path('own')}:${world.env.PATH}`;
  await world.harden();
  world.write('own/gh', `${wrapper}# changed\n`, 0o755);
  await world.terminal.ok(['rm', `${world.paths.bin}/cmdwarden`]);
  expect((await doctor(world, '--fix')).problems).toEqual(like(/CW_PIN_CHANGED/, /^shims: /));
  await world.terminal.ok('cw harden gh');
  expect((await doctor(world)).problems).toEqual([]);
});

test('it names aliases, a shadowed shim, a repository helper and a harness that needs a restart', async () => {
  const world = await startWorld();
  await world.harness().ok('true');
  world.login();
  await world.clone();
  world.write('.bashrc', `alias gh='GH_TOKEN=${world.github.token} ${world.real.gh}'\n`);
  world.write('.config/fish/config.fish', 'function git; command git $argv; end\n');
  await world.harden();
  await world.terminal.ok('git config credential.helper store');
  const { problems, warnings } = await doctor(world, '', { env: { PATH: `/usr/bin:${world.env.PATH}` } });
  expect(problems).toEqual(
    like(/this shell finds \/usr\/bin\//, /^aliases: bash .* gh .*past the shim/, /this repository/),
  );
  expect(warnings).toEqual(expect.arrayContaining(like(/^aliases: fish .* git/, /^restart: Claude Code \(pid \d+\)/)));
});

test('--fix restores a damaged journal', async () => {
  const world = await hardened();
  world.write('.cmdwarden/journal.json', '{');
  expect((await doctor(world)).problems).toEqual(like(/CW_JOURNAL_DAMAGED/));
  expect((await doctor(world, '--fix')).problems).toEqual([]);
});

test('with a damaged vault it still checks the rest, and --fix brings the login back', async () => {
  const world = await hardened();
  await world.terminal.ok('cw agent stop');
  world.write('.cmdwarden/vault.json', '{');
  const { problems, passed } = await doctor(world);
  expect(problems).toEqual(expect.arrayContaining(like(/CW_VAULT_DAMAGED/)));
  expect(passed).toEqual(expect.arrayContaining(like(/^shims: /)));
  expect((await doctor(world, '--fix')).problems).toEqual(like(/CW_LOCKED/));
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  expect(await world.terminal.ok('gh api user --jq .login')).toBe('tester');
});
