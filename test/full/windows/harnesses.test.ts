// From `cw setup` to `cw uninstall` on one machine. PowerShell for Windows crashes under Wine, so the one for Linux reads its lines.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { anyShellPath } from '../../../src/harnesses/hook-line';
import { HOOKS } from '../../harnesses/payloads';
import { checkout, PASSPHRASE, worlds } from '../../rig';
import { BIN, HOME, Machine, NODE, PACKAGE_CW, type WindowsLauncher } from './machine';
import { BASH, installRealGit } from './programs';

jest.setTimeout(240_000);

const CW = `${BIN}\\cw.exe`;
const KEY = `ghp_${'aB3xY7'.repeat(6)}`;
const SETTINGS = '{\r\n  "theme": "dark"\r\n}\r\n';
const FOLDERS = ['.claude', '.codex', '.gemini', '.copilot', '.cursor', '.grok', '.codeium\\windsurf', 'Roaming\\Code'];
const OPENCODE = `${HOME}\\.config\\opencode`;
const hooks = {
  ...HOOKS,
  copilot: { ...HOOKS.copilot, line: ({ hooks }) => hooks.preToolUse[0].powershell },
  windsurf: { ...HOOKS.windsurf, line: ({ hooks }) => hooks.pre_run_command[0].powershell },
};

const startWorld = worlds('all');
let machine: Machine;
let terminal: WindowsLauncher;
let harness: WindowsLauncher;

const inHome = (file: string) => `${HOME}\\${file.replaceAll('/', '\\')}`;
const lineOf = ({ file, line }): string => line(JSON.parse(machine.read(inHome(file))));
const pwsh = (drive: string, script: string, options = {}) =>
  machine.world.system.sh(
    [
      realpathSync(join(checkout, '.cache/tools/powershell/bin/pwsh')),
      ...['-NoProfile', '-NonInteractive', '-Command'],
      `$null = New-PSDrive C FileSystem '${drive}'; ${script}`,
    ],
    options,
  );

beforeAll(async () => {
  machine = await Machine.start(await startWorld());
  terminal = machine.terminal;
  Object.assign(machine.world.env, { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' });
  installRealGit(machine);
  harness = terminal.nest('C:\\npm\\node_modules\\@anthropic-ai\\claude-code\\cli.js');
  for (const folder of [...FOLDERS.map(inHome), OPENCODE]) machine.world.mkdir(machine.path(folder));
  machine.write(inHome('.gemini/settings.json'), SETTINGS);
  machine.write(inHome('app/.env'), `GITHUB_TOKEN=${KEY}\r\n`);
});

test('setup adds a hook and an MCP entry for each harness, where Windows keeps its settings', async () => {
  await terminal.ok([...PACKAGE_CW, 'setup', '--yes']);
  for (const each of Object.values(hooks)) expect(lineOf(each)).toContain('C:/"Zoë K"/.cmdwarden/bin/cw.exe hook run');
  const server = JSON.parse(machine.read(inHome('Roaming/Code/User/mcp.json'))).servers.cmdwarden;
  expect(server).toMatchObject({ command: CW, args: ['mcp', 'serve'] });
  expect(machine.read(inHome('.codex/config.toml'))).toContain(JSON.stringify(CW));
  expect((await terminal.cwJson('mcp install codex vscode')).changes).toEqual([]);

  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`;
  expect(JSON.parse(await harness.ok([server.command, ...server.args], { input })).result.serverInfo).toBeDefined();
});

test.each(Object.entries(hooks))("%s's hook stops a PowerShell line that reads a secret", async (_id, hook) => {
  const [call] = /C:\/\S+ K\S+ hook run [\w-]+/.exec(lineOf(hook))!;
  const input = `\uFEFF${JSON.stringify(hook.payload('$text = Get-Content -Raw .\\app\\.env'))}\r\n`;
  const outcome = await harness.run(['cmd.exe', '/d', '/s', '/c', `"${call.replaceAll('/', '\\')}"`], {
    input,
    verbatim: true,
  });
  expect(hook.reason(outcome)).toContain('would show a credential');
});

test("Claude Code's hook runs in Git Bash, and reads that shell's lines and paths", async () => {
  const payload = { ...hooks.claude.payload("A=1 cat '/c/Zoë K/app/.env'"), permission_mode: 'default' };
  const outcome = await harness.run([BASH, '-c', lineOf(hooks.claude)], { input: JSON.stringify(payload) });
  expect(hooks.claude.reason(outcome)).toContain('would show a credential');
});

test("OpenCode's plugin stops the line too, and puts the shims first", async () => {
  machine.write('C:\\plugin.mjs', machine.read(`${OPENCODE}\\plugins\\cmdwarden.js`));
  const script = `import('file:///C:/plugin.mjs').then(async ({ CmdWarden }) => {
    const [plugin, env] = [await CmdWarden(), {}];
    await plugin['shell.env']({}, { env });
    const before = plugin['tool.execute.before']({ tool: 'bash' }, { args: { command: 'gc app/.env' } });
    console.log(JSON.stringify({ env, reason: await before.catch(String) }));
  })`;
  expect(JSON.parse(await harness.ok([NODE, '-e', script], { env: { PATH: 'C:\\tools' } }))).toEqual({
    env: { PATH: `${BIN};C:\\tools` },
    reason: expect.stringContaining('would show a credential'),
  });
});

test('PowerShell runs each line with its payload and status, and a hook that fails closed is quiet once cw is gone', async () => {
  const { world } = machine;
  const drive = world.mkdir('drive');
  const odd = "C:\\O'Brien (R&D) $x `y’s; 100%\\cw.exe";
  for (const file of [CW, odd])
    world.write(join(drive, ...file.slice(3).split('\\')), '#!/bin/sh\nread -r line; echo "$* $line"; exit 2\n', 0o755);
  const { windsurf, ...others } = hooks;
  const lines = [...Object.values(others).map(lineOf), `${anyShellPath(odd)} odd`, lineOf(windsurf)];
  const input = lines.map((_, index) => `payload-${index}\n`).join('');
  const { status, stdout, stderr } = await pwsh(drive, lines.join('\n'), { input });
  expect({ status, stderr }).toEqual({ status: 2, stderr: '' });
  expect(stdout.trim().split('\n')).toEqual(
    lines.map((line, index) => `${/hook run [\w-]+|odd$/.exec(line)![0]} payload-${index}`),
  );
  const closed = [hooks.gemini, hooks.copilot, hooks.vscode].map(lineOf).join('\n');
  expect(await pwsh(world.mkdir('empty'), closed)).toMatchObject({ status: 0, stdout: '', stderr: '' });
});

test("PowerShell's profile puts the shims before the machine's tools, once", async () => {
  const { blocks } = JSON.parse(machine.read(inHome('.cmdwarden/journal.json')));
  const profile = machine.path(Object.keys(blocks).find((file) => file.endsWith('PowerShell\\profile.ps1'))!);
  const script = `Set-StrictMode -Version Latest; . '${profile}'; . '${profile}'; $env:Path`;
  const env = { Path: `C:\\tools;;${machine.path(BIN).toUpperCase()};C:\\more` };
  expect(await pwsh(machine.path('C:\\'), script, { env })).toMatchObject({
    stdout: `${machine.path(BIN)};C:\\tools;C:\\more\n`,
    stderr: '',
  });
});

test("Git Bash finds the shim before the machine's tool, and its login shell still reads .bashrc", async () => {
  machine.write(inHome('.bashrc'), `MINE=read\n${machine.read(inHome('.bashrc'))}`);
  const env = { HOME, PATH: `C:\\tools;${BIN};C:\\windows\\system32` };
  // Its fork hangs under Wine, and so would /etc/profile.
  const output = await terminal.ok([BASH, '-c', '. ~/.profile; echo "$MINE $PATH"; type -P gh'], { env });
  expect(output.split('\n')).toEqual([
    'read /c/Zoë K/.cmdwarden/bin:/c/tools:/c/windows/system32',
    '/c/Zoë K/.cmdwarden/bin/gh',
  ]);
});

test('run starts a harness that is a batch file, guarded, and ends with its status', async () => {
  machine.write('C:\\tools\\claude.cmd', `@"${NODE}" "%~dp0agent.cjs" %*\r\n`);
  machine.write(
    'C:\\tools\\agent.cjs',
    `const cw = (...args) => JSON.parse(require('node:child_process').execFileSync('cw', [...args, '--json']));
    console.log(JSON.stringify({ args: process.argv.slice(2), env: { ...process.env, isProxied: process.env.HTTPS_PROXY === process.env.CW_PROXY }, who: cw('whoami'), ...cw('run', '--status') }));
    process.exitCode = 3;`,
  );
  const env = { GITHUB_TOKEN: KEY, PATH: 'C:\\tools;C:\\node;C:\\windows\\system32' };
  const refused = await terminal.run([CW, 'run', 'claude'], { env });
  expect(refused.stderr).toMatch(/CW_NO_CONFINEMENT.*--no-confine/s);

  const { status, stdout, stderr } = await terminal.run(
    [CW, 'run', 'claude', '--no-confine', '--', '-p', 'fix "A" & B'],
    { env },
  );
  expect({ status, stderr }).toEqual({ status: 3, stderr: '' });
  expect(stdout).not.toContain(KEY);
  expect(JSON.parse(stdout)).toMatchObject({
    args: ['--append-system-prompt', expect.stringContaining('cw inject'), '-p', 'fix "A" & B'],
    env: { GITHUB_TOKEN: 'cw://GITHUB_TOKEN', isProxied: true },
    who: { key: 'harness:claude-code', kind: 'ai-harness' },
    guarded: true,
    confined: false,
  });
  expect(await terminal.cwJson('whoami')).toMatchObject({ kind: 'terminal' });
});

test('uninstall takes it all out', async () => {
  await terminal.ok([...PACKAGE_CW, 'uninstall', '--yes', '--export', 'C:\\secrets.json']);
  expect(machine.read(inHome('.gemini/settings.json'))).toBe(SETTINGS);
  const files = [...Object.values(hooks).map(({ file }) => file), 'Roaming/Code/User', '.profile', '.cmdwarden'];
  expect(files.filter((file) => existsSync(machine.path(inHome(file))))).toEqual(['.gemini/settings.json']);
  expect(readFileSync(machine.path(inHome('.bashrc')), 'utf8')).toBe('MINE=read\n');
});

test("install.ps1's cw.cmd runs an interrupted upgrade's earlier version, and the Startup entry starts the agent", async () => {
  const script = readFileSync(join(checkout, 'installers/install.ps1'), 'utf8');
  machine.write('C:\\prefix\\bin\\cw.cmd', /@'\n([^]*?)\n'@/.exec(script)![1].replaceAll('\n', '\r\n'));
  for (const folder of ['cmdwarden.old', 'cmdwarden']) {
    machine.write(`C:\\prefix\\${folder}\\bin\\cw.cjs`, `console.log('${folder}', process.argv[2]); process.exit(7);`);
    const outcome = await terminal.run(['cmd.exe', '/c', 'C:\\prefix\\bin\\cw.cmd', 'a b']);
    expect(outcome).toMatchObject({ status: 7, stdout: `${folder} a b\n` });
  }

  const env = { CW_HOME: 'C:\\a home' };
  const cw = (line, input?) => terminal.ok([...PACKAGE_CW, ...line.split(' ')], { env, input });
  await cw('unlock --stdin', PASSPHRASE);
  const [entry] = JSON.parse(await cw('autostart on --json')).files;
  await cw('agent stop');
  expect(await terminal.ok(['cmd.exe', '/c', entry])).toContain('The agent is running');
  await cw('unlock --stdin', PASSPHRASE);
  await cw('autostart off');
  expect(existsSync(machine.path(entry))).toBe(false);
});
