import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { pastTime } from '../../src/cli/duration';
import { checkout, type World, worlds } from '../rig';

const startWorld = worlds('all');
let world: World;
beforeAll(async () => void (world = await startWorld()));

test('cw alone starts with set-up, names every command, and fits 80 columns', async () => {
  const text = await world.terminal.ok('cw');
  expect(text).toMatch(/^.*\n\nStart here\n +try .*\n +setup /);
  const commands = readdirSync(join(checkout, 'src/commands')).map((file) => file.replace(/\..*/, ''));
  expect(text.split(/[\s,]+/)).toEqual(expect.arrayContaining(commands));
  expect(text.split('\n').filter(({ length }) => length > 80)).toEqual([]);
});

test.each([
  ['approve', '`cw approve` needs ID: the request, as `cw requests` lists it\n'],
  ['policy enroll', '`cw policy enroll` needs --kind\n'],
  ['audit --limt 3', 'has no flag --limt\nDid you mean --limit?'],
  ['delete A --value=hunter2', 'has no flag --value\nSee'],
  ['run claude --resume', 'cw run claude -- --resume'],
  ['policy deny git push --force', 'write --flag force.'],
  ['logs', 'Did you mean `cw audit`?'],
])('cw %s says what is wrong', async (line, words) => {
  expect(await world.terminal.sh(`cw ${line}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

test('cw version gives the version', async () => {
  expect(await world.terminal.ok('cw version')).toMatch(/^cmdwarden\/\d/);
});

test('today and yesterday begin at local midnight', () => {
  const now = new Date(2027, 2, 1, 15).getTime();
  expect(pastTime('today', now)).toBe(new Date(2027, 2, 1).toISOString());
  expect(pastTime('Yesterday', now)).toBe(new Date(2027, 1, 28).toISOString());
});

test.each([
  ['policy deny', '$ cw policy deny TOOL [WORD...] [FLAGS]'],
  ['scan', '$ cw scan [PATH...] [--fix] [--json | --sarif]\n'],
])('the usage of cw %s can be typed', async (command, usage) => {
  expect(await world.terminal.ok(`cw ${command} --help`)).toContain(usage);
});

test('a backup does not land in the project that it is made from', async () => {
  await world.harden('git');
  const cwd = world.mkdir('project');
  const { path } = await world.cwJson('backup --stdin', { cwd, input: 'for the backup' });
  expect(dirname(path)).toBe(world.home);
});
