import { readFileSync } from 'node:fs';
import { parse as parseToml } from '@decimalturn/toml-patch';
import { beforeAll, expect, test } from '@jest/globals';
import type { Finding } from '../../src/scan/types';
import { Screen, type World, worlds } from '../rig';
import { fake, githubToken } from './samples';

const startWorld = worlds('all');
let world: World;
const values = Array.from({ length: 9 }, (_, seed) => fake(`fix ${seed}`, 32));
const stays = fake('stays', 32);
/** A stand-in for a server, which shows that it got the value without showing the value. */
const SERVER = ['-c', 'echo "$API_KEY" | rev'];
const backwards = (text = '') => [...text].reverse().join('');

const FILES: Record<string, string | Buffer> = {
  'app/.env': `API_KEY=${values[0]}\n`,
  '.zshrc': `export API_KEY='${values[1]}' # mine\nexport USED_TOKEN=${stays}\nalias a='curl -H "X: $USED_TOKEN"'\n`,
  '.zsh_history': Buffer.from(`: 1:0;echo \x83\xa9\n: 2:0;GH_TOKEN=${githubToken('history')} gh api user\n`, 'latin1'),
  '.claude.json': JSON.stringify(
    {
      projects: {
        '/a': { mcpServers: { deep: { command: 'sh', args: SERVER, env: { API_KEY: values[2], MODE: 'x' } } } },
      },
      mcpServers: {
        bare: { command: 'env', env: { API_KEY: values[3] } },
        empty: { command: 'env', args: [], env: { API_KEY: values[4] } },
      },
    },
    null,
    2,
  ),
  '.config/opencode/opencode.jsonc': `\uFEFF{\r\n  // mine\r\n  "mcp": {"a": {"command": ${JSON.stringify(['sh', ...SERVER])}, "environment": {"API_KEY": "${values[5]}"},}}\r\n}`,
  '.codex/config.toml':
    `model = "m"\n\n[mcp_servers.a]\ncommand = "sh"\nargs = ${JSON.stringify(SERVER)}\n\n[mcp_servers.a.env]\nAPI_KEY = '${values[6]}'\n\n` +
    `[mcp_servers.b]\ncommand = "env" # mine\nenv = { API_KEY = "${values[7]}" }\n`,
};

type Server = { command: string; args: string[]; env: Record<string, string> };
let report: { findings: Finding[]; fixes: { command: string; error?: object; notes: string[] }[] };

beforeAll(async () => {
  world = await startWorld();
  world.login();
  for (const [path, text] of Object.entries(FILES)) world.write(path, text);
  world.write('broken/.env', `API_KEY=${stays}\nwhat is this\n`);
  await world.terminal.ok('cw unlock --stdin', { input: 'a long passphrase' });
  report = JSON.parse((await world.terminal.sh('cw scan --fix --json', { cwd: world.home })).stdout);
});

test('--fix takes every value that it can off the disk, and lists what is left', () => {
  expect(report.fixes.filter(({ error }) => error)).toEqual([]);
  for (const value of [...values, githubToken('history'), world.github.token])
    expect(world.filesHolding(value)).toEqual([]);
  expect(report.findings.map(({ place, note }) => [place, note])).toEqual([
    ['~/.zshrc:2', expect.stringContaining('this file uses the variable itself')],
    ['~/broken/.env:1', expect.stringContaining('malformed')],
  ]);
});

test('programs get the values of a fixed .env file and profile', async () => {
  const show = `sh -c '${SERVER[1]}'`;
  expect(await world.terminal.ok(`cw inject --env-file .env -- ${show}`, { cwd: world.path('app') })).toBe(
    backwards(values[0]),
  );
  expect(await world.terminal.ok(`. ~/.zshrc && cw inject +API_KEY -- ${show}`)).toBe(backwards(values[1]));
});

test('the servers of fixed MCP configs start with their values, for a harness once the printed rule is added', async () => {
  const claude = JSON.parse(world.read('.claude.json'));
  const codex = (parseToml(world.read('.codex/config.toml')) as { mcp_servers: { a: Server; b: Server } }).mcp_servers;
  const start = ({ command, args, env }: Server, from = world.terminal) =>
    from.sh([command, ...args], { env: { ...env }, cwd: world.path('app') });
  const { deep } = claude.projects['/a'].mcpServers;
  expect((await start(deep)).stdout.trim()).toBe(backwards(values[2]));
  expect((await start(codex.a)).stdout.trim()).toBe(backwards(values[6]));
  for (const server of [claude.mcpServers.bare, claude.mcpServers.empty, codex.b])
    expect((await start(server)).stdout).toMatch(/^API_KEY=\[CmdWarden: MCP_API_KEY\w*\]$/m);

  const harness = await world.enroll(world.harness());
  expect((await start(deep, harness)).stderr).toContain('CW_NO_GATE');
  await world.terminal.ok(
    report.fixes.flatMap(({ notes }) => notes).find((note) => note.includes('cw policy allow')) ?? 'false',
  );
  expect((await start(deep, harness)).stdout.trim()).toBe(backwards(values[2]));
});

test('undoing every import gives each file its bytes back', async () => {
  await world.terminal.ok('cw unharden gh git');
  // The rewritten servers still need it.
  await world.terminal.ok([`${world.paths.bin}/cw`, 'env', 'undo', '--all']);
  for (const [path, text] of Object.entries(FILES))
    expect(readFileSync(world.path(path), 'latin1')).toBe(Buffer.from(text).toString('latin1'));
});

test('a long scan shows a progress bar on a terminal, and takes it away', async () => {
  // One text under many names is slow to scan and quick to make.
  world.write('slow/0', 'token secret key password '.repeat(40_000));
  await world.terminal.ok('for n in $(seq 150); do ln 0 $n; done', { cwd: world.path('slow') });
  const screen = await Screen.open(world);
  await screen.tmux('pipe-pane', `cat > ${world.path('drawn')}`);
  await screen.type('cw scan ~/slow');
  await screen.waitFor('No secrets found in 151 files');
  expect(world.read('drawn')).toMatch(/Scanning [█░]{24} \d+ of 151 files/);
  expect(await screen.text()).not.toContain('Scanning');
});
