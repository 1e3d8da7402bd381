import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, Screen, type World, worlds } from '../rig';

const startWorld = worlds('all');
let world: World;
let screen: Screen;
let setUpScreen: string;

/** What one line leaves on a cleared screen. */
async function typed(line: string, answer?: () => Promise<unknown>) {
  const mark = `ended${Math.random().toString(36).slice(2)}`;
  await screen.tmux('send-keys', '-R', ';', 'clear-history');
  await screen.type(`${line}; echo ${mark} $?`);
  await answer?.();
  const [, status] = await screen.waitFor(new RegExp(`${mark} (\\d+)`));
  return { status: Number(status), text: await screen.text() };
}

beforeAll(async () => {
  world = await startWorld();
  for (const name of ['sh', 'bash', 'env', 'tmux', 'ps']) symlinkSync(`/usr/bin/${name}`, join(world.bin, name));
  world.login();
  world.env.PATH = world.bin;
  screen = await Screen.open(world, { columns: 80, rows: 24 });
  ({ text: setUpScreen } = await typed('cw setup', async () => {
    await screen.waitFor('Enter set up');
    await screen.pressUntil('Enter', 'No system keyring');
    for (const prompt of [/^New passphrase:/m, /^The same again:/m]) {
      await screen.waitFor(prompt);
      await screen.type(PASSPHRASE);
    }
    await screen.waitFor(/Setting up|Undo: /);
    await screen.press('Enter', 'Enter');
  }));
  await typed(`. ${world.paths.root}/shell/env.sh`);
  world.env.PATH = `${world.paths.bin}:${world.bin}`;
});

test('with no keyring, cw setup asks for a passphrase after its checklist, and ends with what to do next', () => {
  expect(world.filesHolding(world.github.token)).toEqual([]);
  expect(setUpScreen).toMatch(/Recovery code[^]*\d+ checks passed[^]*\nNext\n.*recovery code.*\n.*env.sh\n\nUndo/);
  expect(setUpScreen).not.toContain('Setting up');
});

test('Esc leaves the checklist, and gives the shell back', async () => {
  const { status, text } = await typed('cw setup', async () => {
    await screen.waitFor('Enter set up');
    await screen.press('Escape');
  });
  expect(status).toBe(0);
  expect(text).toContain('already set up');
});

test('a second plan has nothing left to do for a harness', async () => {
  world.mkdir('.claude');
  const plan = async () => (await world.cwJson('setup --dry-run')).tasks.flatMap(({ actions }) => actions);
  expect(await plan()).toContainEqual(expect.stringMatching(/^enrol it/));
  await world.terminal.ok('cw setup --yes');
  expect(await plan()).toEqual([]);
});

test.each([
  ['git stauts', /most similar command is\s+status/],
  ['gh pr lst', /unknown command "lst"/],
])("the person's slip %s gets the tool's own answer, and no card", async (line, answer) => {
  expect(await typed(line)).toEqual({ status: 1, text: expect.stringMatching(answer) });
  expect((await typed(`cw explain -- ${line}`)).text).toMatch(/local[^]*allow/);
  expect((await world.terminal.sh(line)).stderr).toContain('CW_NO_GATE');
  expect(await world.terminal.ok(`cw explain -- ${line}`)).toMatch(/unknown[^]*ask/);
});

test.each(['git --exec-path=$HOME/libexec pusj', 'git ship'])('%s is no slip, and is asked about', async (line) => {
  world.write('libexec/git-pusj', '#!/bin/sh\n', 0o755);
  const { status } = await typed(line, async () => {
    const { id } = await world.waitForCard(({ state }) => state === 'waiting');
    await world.terminal.ok(`cw approve ${id}`);
  });
  expect(status).toBe(line === 'git ship' ? 1 : 0);
});

test('a program with a name like a slip is asked about, and the refusal speaks to the person', async () => {
  world.write('plugins/git-pusj', '#!/bin/sh\necho plugin ran\n', 0o755);
  const { status, text } = await typed('PATH=$PATH:~/plugins git pusj', async () =>
    world.terminal.ok(`cw deny ${(await world.waitForCard()).id}`),
  );
  expect(status).toBe(77);
  expect(text).toMatch(/CW_DENIED: you denied request \w+\nIt was not carried out/);
  expect(text).not.toContain('plugin ran');
});

test('a second terminal program is told how it gets enrolled', async () => {
  const second = await Screen.open(world, { as: world.launcher('kitty') });
  await second.type('gh api user');
  const [, enrol] = await second.waitFor(/kitty is not enrolled.* run `(.*?)` in one that is/);
  await world.terminal.ok(enrol);
  await second.type('gh api user -q .login');
  await second.waitFor(/^tester/m);
});

test('cw harden npm asks before it takes the login that yarn uses', async () => {
  const npmrc = '//registry.example.com/:_authToken=npm_fake0123456789\n';
  world.write('.npmrc', npmrc);
  for (const name of ['npm', 'yarn']) world.write(`tools/${name}`, '#!/bin/sh\necho 10.0.0\n', 0o755);
  const harden = (key: string) =>
    typed('PATH=$PATH:~/tools cw harden npm', async () => {
      await screen.waitFor('leaves yarn with none');
      await screen.type(key);
    });
  expect(await harden('n')).toEqual({ status: 2, text: expect.stringContaining('cw harden npm --keep-login') });
  expect(world.read('.npmrc')).toBe(npmrc);
  expect((await harden('y')).status).toBe(0);
  expect(world.read('.npmrc')).not.toContain('npm_fake');
});

test('a locked vault tells the person to unlock it, and a harness to ask them', async () => {
  const harness = world.harness();
  await harness.ok('cw whoami');
  await world.terminal.ok('cw lock');
  expect((await typed('gh api user')).text).toContain('the vault is locked\nRun `cw unlock`.');
  const inTerminal = await Screen.open(world, { as: harness });
  await inTerminal.type('gh api user');
  await inTerminal.waitFor('Ask the person to run `cw unlock`');
});
