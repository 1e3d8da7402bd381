import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { inspect } from '../../src/classify/inspect';
import { COMPANIONS, packNames } from '../../src/classify/packs';
import { Folder, words } from './support';

const folder = new Folder();
afterAll(() => folder.remove());

const lines = (name) => readFileSync(new URL(`../corpus/${name}`, import.meta.url), 'utf8').trim();

const table = lines('commands.tsv')
  .split('\n')
  .map((line) => line.split('\t'))
  .slice(1)
  .map(([tool, args, label]) => [tool, JSON.parse(args), label]);

const labelled = (name, ...start) =>
  lines(name)
    .split(/\n\n(?=\[)/)
    .map((section) => section.split('\n'))
    .flatMap(([heading, ...commands]) =>
      commands.map((line) => {
        const [tool, ...args] = [...start, ...words(line)];
        return [tool, args, heading.slice(1, -1)];
      }),
    );

const lists = [...packNames(), ...Object.keys(COMPANIONS)].flatMap((tool) => labelled(`${tool}.txt`, tool));

test.each([...table, ...lists, ...labelled('mixed.txt')])('%s %j is %s', async (tool, args, label) => {
  const invocation = { tool, args, cwd: folder.cwd, env: folder.env };
  expect((await inspect(invocation, folder.realGit)).class).toBe(label);
  expect((await inspect(invocation, undefined)).class).toBe(label);
});
