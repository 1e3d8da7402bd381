import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { describe, expect, test } from '@jest/globals';
import { completionScript } from '../../src/cli/completion';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const manifest = JSON.parse(read('oclif.manifest.json'));
const commands = Object.values(manifest.commands);

test('oclif.manifest.json is current (`npm run build -- --manifest` renews it)', () => {
  expect(manifest).toEqual(JSON.parse(read('dist/oclif.manifest.json')));
});

test('the docs name every command and flag', () => {
  const names = commands.flatMap(({ id, flags }) => [
    `cw ${id.replaceAll(':', ' ')}`,
    ...Object.keys(flags).map((flag) => `--${flag}`),
  ]);
  const pages = readdirSync(new URL('../../docs', import.meta.url)).filter((file) => file.endsWith('.md'));
  const manual = pages.map((page) => read(`docs/${page}`)).join('\n');
  expect(names.filter((name) => !manual.includes(name))).toEqual([]);
});

describe.each([
  ['cw policy en', 'enroll'],
  ['cw policy enroll --ki', '--kind'],
  ['cw policy enroll --kind ai', 'ai-harness'],
  ['cw policy set --json KEY git tr', 'trusted'],
  ['cw audit --tool verify --class de', 'destructive'],
  ['cw explain -- gh --js', ''],
])('completing `%s`', (line, offered) => {
  const topics = [{ name: 'policy' }, ...commands.map(({ id, summary }) => ({ name: id, description: summary }))];
  const inShell = (shell, flag, driver) =>
    execFileSync(shell, [flag, '-c', `${completionScript(shell, { commands, topics })}\n${driver}`], {
      env: { PATH: process.env.PATH, HOME: tmpdir(), XDG_CONFIG_HOME: '/dev/null', XDG_DATA_HOME: '/dev/null' },
      stdio: 'pipe',
      encoding: 'utf8',
    });

  test('in bash', () => {
    const driver = `COMP_WORDS=(${line}); COMP_CWORD=${line.split(' ').length - 1}; _cw; printf %s "\${COMPREPLY[*]}"`;
    expect(inShell('bash', '--norc', driver)).toBe(offered);
  });

  test('in fish', () => {
    expect(inShell('fish', '--no-config', `complete -C '${line}'`).replace(/\t.*|\n/g, '')).toBe(offered);
  });
});
