// The tests of this file follow one another on one machine, from harden to unharden.
import { appendFileSync, copyFileSync, existsSync, readFileSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { PASSPHRASE, waitFor, worlds } from '../../rig';
import { throughBatchFile } from './cmd-model';
import { BIN, HOME, Machine, NODE, PACKAGE_CW, PROBE, type WindowsLauncher } from './machine';

jest.setTimeout(240_000);

const TOKEN = 'gho_FakeTokenForTheWindowsTest0123456789';
const TERMINAL_KEY = 'script:c:/launchers/terminal.cjs';
const WORK_TOKEN = 'gho_FakeTokenForAnEnterpriseServer012345';
const KEY = 'a-fake-key-for-the-windows-test';
const HOSTS = `${HOME}\\Roaming\\GitHub CLI\\hosts.yml`;
const LOGIN = `github.com:\r\n    users:\r\n        tester:\r\n            oauth_token: ${TOKEN}\r\n    oauth_token: ${TOKEN}\r\n    user: tester\r\nghe.example.com:\r\n    oauth_token: ${WORK_TOKEN}\r\n    user: worker\r\n`;
const AWKWARD = [
  'a b',
  '',
  'a&b|c',
  '100%',
  '%PATH%',
  'say "hi" & more',
  'C:\\end \\',
  'a\\"b',
  '^!<>()',
  'zoë ✓',
  '*',
  '%cd%!PATH!',
  '%%1 %* %',
  '"&whoami&"',
  'length(@)',
  'end\\\\',
];
/** As Azure's installer writes it. */
const AZ_CMD = `::
:: Microsoft Azure CLI
::

@IF EXIST "%~dp0\\..\\python.exe" (
  SET AZ_INSTALLER=MSI
  "%~dp0\\..\\python.exe" -X utf8 -IBm azure.cli %*
) ELSE (
  echo Failed to load python executable.
  exit /b 1
)
`.replaceAll('\n', '\r\n');
const [CW, GH] = [`${BIN}\\cw.exe`, `${BIN}\\gh.exe`];
const CREATE = [GH, 'pr', 'create', '-R', 'acme/widgets', '-t', 'Fix A & B', '-b', 'Body'];

const startWorld = worlds('all');
let machine: Machine;
let terminal: WindowsLauncher;
let harness: WindowsLauncher;
let registryBefore: unknown[];

const registry = () =>
  Promise.all(
    [
      ['HKCU\\Environment', '/v', 'Path'],
      ['HKCU\\Software\\Microsoft\\Command Processor', '/v', 'AutoRun'],
    ].map(async (value) => /REG_.*/.exec((await terminal.run(['reg.exe', 'query', ...value])).stdout)?.[0]),
  );
const journal = () => JSON.parse(machine.read(`${HOME}\\.cmdwarden\\journal.json`));
const waitForCard = () => waitFor('a card', async () => (await terminal.cwJson('requests')).at(-1));
const xdotool = (args: string) => machine.world.system.ok(`xdotool ${args}`);
const dialog = async () =>
  (await machine.world.system.sh('xdotool search --onlyvisible --name ^CmdWarden$')).stdout.trim();

/** At that share of the dialog's width. Again and again, since the dialog ignores its first half second. */
async function clickButton(across: number) {
  await waitFor('the dialog', dialog);
  await waitFor('the click to count', async () => {
    const window = await dialog();
    if (!window) return true;
    const [, width, height] = /(\d+)x(\d+)/.exec(await xdotool(`getwindowgeometry ${window} || echo 0x0`))!;
    await xdotool(
      `mousemove --window ${window} ${Math.round(+width! * across)} ${+height! - 30} click 1 sleep 0.2 || true`,
    );
  });
}

beforeAll(async () => {
  machine = await Machine.start(await startWorld());
  terminal = machine.terminal;
  machine.world.github.accounts.set(TOKEN, 'tester');
  harness = terminal.nest('C:\\npm\\node_modules\\@anthropic-ai\\claude-code\\cli.js', { env: { CLAUDECODE: '1' } });
  machine.write(HOSTS, LOGIN);
  machine.write(`${HOME}\\Roaming\\GitHub CLI\\config.yml`, 'version: "1"\r\n');
  await terminal.ok(['reg.exe', 'add', 'HKCU\\Environment', '/v', 'Path', '/t', 'REG_EXPAND_SZ', '/d', '%Mine%\\bin;']);
  registryBefore = await registry();
});

test('harden moves the login into a vault whose key is in Credential Manager', async () => {
  await terminal.ok([...PACKAGE_CW, 'harden', 'gh']);
  expect(machine.read(HOSTS)).not.toContain(TOKEN);
  expect(JSON.parse(machine.read(`${HOME}\\.cmdwarden\\vault.json`)).slots).toContainEqual(
    expect.objectContaining({ kind: 'keyring' }),
  );
  expect(await terminal.cwJson('whoami')).toMatchObject({ key: TERMINAL_KEY, kind: 'terminal' });
  await terminal.ok([CW, 'policy', 'enroll', '--kind', 'ai-harness', '--key', 'harness:claude-code']);
});

test('harden sets PATH for PowerShell, cmd and Git Bash, and adds a Start Menu entry', async () => {
  const [path, autoRun] = await registry();
  expect(path).toMatch(/REG_EXPAND_SZ +C:.*cmdwarden.bin;%Mine%.bin;/);
  expect(autoRun).toContain('env.cmd');
  const profile = Object.keys(journal().blocks).find((file) => file.endsWith('PowerShell\\profile.ps1'))!;
  expect(machine.read(profile)).toContain('. "C:\\Zo$([char]235) K\\.cmdwarden\\shell\\env.ps1"');
  expect(machine.read(`${HOME}\\.bashrc`)).toContain(". '/c/Zoë K/.cmdwarden/shell/env.sh'");
  expect(readFileSync(machine.path(journal().shortcut)).includes('vault --from-menu', 0, 'utf16le')).toBe(true);

  // The machine's PATH has the real gh first.
  machine.write('C:\\try.cmd', '@call "%SCRIPT%"\r\n@gh pr list\r\n');
  const env = { PATH: 'C:\\tools;C:\\windows\\system32', SCRIPT: `${HOME}\\.cmdwarden\\shell\\env.cmd` };
  expect(await terminal.ok(['cmd.exe', '/c', 'C:\\try.cmd'], { env })).toContain('[CmdWarden: GH_TOKEN]');
});

test("a harness's read gets the token, masked, and none of its own variables", async () => {
  const env = { GH_DEBUG: 'api', https_proxy: 'http://127.0.0.1:1' };
  expect(await harness.ok([GH, 'pr', 'list'], { env })).toContain('token=[CmdWarden: GH_TOKEN]');
  const received = machine.received().env;
  expect(received.GH_TOKEN).toBe(TOKEN);
  expect(JSON.stringify(received)).not.toMatch(/GH_DEBUG|127\.0\.0\.1:1"/);
});

test('gh gets no token for another host, nor for a local command', async () => {
  for (const args of [['api', '--hostname', 'other.example.com', 'user'], ['--version']]) {
    await terminal.ok([GH, ...args]);
    expect(machine.received().args).toEqual(args);
    expect(JSON.stringify(machine.received().env)).not.toContain('gho_');
  }
});

test('an Enterprise token is bound to its host by a config that ends with the run', async () => {
  const output = await harness.ok([GH, 'api', '--hostname', 'ghe.example.com', 'user']);
  expect(output).toMatch(/^ghe.example.com:.*oauth_token: \[CmdWarden: GH_TOKEN\]/ms);
  expect(output).not.toContain('github.com');
  const { env } = machine.received();
  expect(JSON.stringify(env)).not.toContain('gho_');
  expect(existsSync(machine.path(env.GH_CONFIG_DIR))).toBe(false);
});

test('arguments, exit codes and Ctrl-C pass through the shim', async () => {
  const args = ['search', 'repos', '--', ...AWKWARD, 'two\nlines'];
  await terminal.ok([GH, ...args]);
  expect(machine.received().args).toEqual(args);
  expect((await terminal.run([GH, 'search', 'repos', 'exit=0xC0000005'])).status).toBe(0xc0000005);
  expect((await terminal.run([GH, 'help', 'exit=3'])).status).toBe(3);
  const interrupted = await terminal.run([GH, 'search', 'repos', 'interrupt']);
  expect(interrupted).toMatchObject({ status: 0xc000013a, stdout: 'cleaned up\r\n' });
});

test('a new build takes over from the running agent and replaces the shims', async () => {
  const { pid } = await terminal.cwJson('agent status');
  const file = 'C:\\package\\dist\\build.json';
  machine.write(file, JSON.stringify({ ...JSON.parse(machine.read(file)), id: 'newer' }));
  appendFileSync(machine.path('C:\\package\\dist\\cw-runner.exe'), 'newer');
  // The agent empties this file when it hands over. A shim that starts just then must not fail.
  const address = `${HOME}\\.cmdwarden\\run\\agent.sock`;
  const name = machine.read(address);
  const meanwhile = waitFor('the handover', () => machine.read(address) !== name).then(() =>
    harness.run([GH, 'pr', 'list']),
  );
  await waitFor(
    'the new agent',
    async () => (await terminal.cwJson('whoami')) && (await terminal.cwJson('agent status')).pid !== pid,
  );
  expect(await meanwhile).toMatchObject({ status: 0, stderr: '' });
  expect(machine.read(`${HOME}\\.cmdwarden\\runtime\\current`)).toBe('newer');
  expect(machine.read(GH).endsWith('newer')).toBe(true);
  expect(await harness.ok([GH, 'pr', 'list'])).toContain('[CmdWarden: GH_TOKEN]');
});

test('a shim and cw wait out a handover, and no longer than a failed one takes', async () => {
  const address = `${HOME}\\.cmdwarden\\run\\agent.sock`;
  const name = machine.read(address);
  // As an agent does before it hands over.
  const announce = (seconds: number) => {
    machine.write(address, '');
    utimesSync(machine.path(address), seconds, seconds);
  };
  announce(Date.now() / 1000);
  const renewal = setInterval(() => announce(Date.now() / 1000), 200);
  const waiting = [harness.start([GH, 'pr', 'list']), terminal.start([CW, 'whoami'])];
  // Longer than a shim tries to start an agent.
  await terminal.ok([NODE, '-e', 'setTimeout(() => {}, 5500)']).finally(() => clearInterval(renewal));
  machine.write(address, name);
  for (const outcome of waiting) expect(await outcome()).toMatchObject({ status: 0, stderr: '' });

  await terminal.ok([CW, 'agent', 'stop']);
  announce(0);
  expect(await harness.ok([GH, 'pr', 'list'])).toContain('[CmdWarden: GH_TOKEN]');
});

test('a write waits at a native dialog, and runs once it is approved in a terminal', async () => {
  const outcome = harness.start(CREATE, { env: { CW_REASON: 'release' } });
  const card = await waitForCard();
  await waitFor('the dialog', dialog);
  expect(machine.received().args).not.toContain('create');
  await terminal.ok([CW, 'approve', card.id]);
  expect((await outcome()).status).toBe(0);
  expect(machine.received().args).toEqual(CREATE.slice(1));
  await waitFor('the dialog to close', async () => !(await dialog()));
});

test("a terminal's own command gets its card in that console", async () => {
  const outcome = terminal.start([GH, 'repo', 'delete', 'acme/widgets', '--yes']);
  await waitForCard();
  await waitFor('Enter to count', async () => {
    await xdotool('mousemove 300 200 click 1 key Return');
    return (await terminal.cwJson('requests')).length === 0;
  });
  expect((await outcome()).status).toBe(0);
  expect(machine.received().args).toContain('delete');
});

test('a session from the dialog is revoked from the tray, and Deny refuses the write', async () => {
  const allowed = harness.start(CREATE);
  await clickButton(0.59);
  expect((await allowed()).status).toBe(0);
  await harness.ok(CREATE);

  await waitFor('the session to end', async () => {
    // The icon is the first in Wine's own tray, and the second item of its menu is the session.
    await xdotool('mousemove 12 32 click 3 sleep 0.5 mousemove 60 62 sleep 0.2 click 1');
    return (await terminal.cwJson('policy sessions')).length === 0;
  });

  const denied = harness.start([...CREATE, '--draft']);
  await clickButton(0.33);
  expect(await denied()).toMatchObject({ status: 77, stderr: expect.stringContaining('CW_DENIED') });
  expect(machine.received().args).not.toContain('--draft');
});

test('a command that leaves the harness keeps its mark, also for a new agent', async () => {
  // `start` ends at once, so nothing is above the launcher that it leaves.
  const through = ['cmd.exe', '/c', 'start', '/b'];
  const detached = harness.nest('C:\\launchers\\terminal.cjs', { through, env: { CLAUDECODE: '' } });
  expect(await detached.cwJson('whoami')).toMatchObject({ key: 'harness:detached', kind: null });
  await terminal.ok([CW, 'agent', 'stop']);
  expect(await detached.cwJson('whoami')).toMatchObject({ key: 'harness:detached' });
  expect(await terminal.ok([GH, 'pr', 'list'])).toContain('[CmdWarden: GH_TOKEN]');
});

test('inject hands over a secret and masks it, from either cw', async () => {
  await terminal.ok([CW, 'save', 'API_KEY'], { input: KEY });
  for (const cw of [[CW], PACKAGE_CW]) {
    const output = await terminal.ok([...cw, 'inject', '+API_KEY', '--', 'C:\\tools\\gh', ...AWKWARD]);
    expect(output).toContain('key=[CmdWarden: API_KEY]');
    expect(machine.received()).toMatchObject({ args: AWKWARD, env: { API_KEY: KEY } });
  }
});

test('a home and an env file whose paths are over 260 characters work', async () => {
  const deep = `C:\\${['a', 'b', 'c'].map((letter) => letter.repeat(100)).join('\\')}`;
  machine.write(`${deep}\\.env`, 'API_KEY=cw://API_KEY\r\n');
  const cw = (args: string[], input?: string) =>
    terminal.ok([...PACKAGE_CW, ...args], { env: { CW_HOME: `${deep}\\home` }, input });
  await cw(['unlock', '--stdin'], PASSPHRASE);
  await cw(['save', 'API_KEY'], `${KEY}-deep`);
  await cw(['inject', '--env-file', `${deep}\\.env`, '--', 'C:\\tools\\gh']);
  expect(machine.received().env.API_KEY).toBe(`${KEY}-deep`);
  await cw(['agent', 'stop']);
});

test("what az.cmd starts gets every argument unchanged, and az.cmd's own variable", async () => {
  machine.write('C:\\tools\\az.cmd', AZ_CMD);
  copyFileSync(machine.path('C:\\tools\\gh.exe'), machine.path('C:\\python.exe'));
  expect(await terminal.ok([CW, 'harden', 'az'])).toContain('keeps its own login');
  await terminal.ok([CW, 'policy', 'set', TERMINAL_KEY, 'az', 'full']);
  const args = ['group', 'list', '--query', ...AWKWARD, 'two\nlines', 'x'.repeat(9000)];
  await terminal.ok([`${BIN}\\az.exe`, ...args]);
  const received = machine.received('C:\\python.exe');
  expect(received.args).toEqual(['-X', 'utf8', '-IBm', 'azure.cli', ...args]);
  expect(received.env.AZ_INSTALLER).toBe('MSI');
});

test('any other batch file runs in cmd, on a line that cmd turns back into the same arguments', async () => {
  const run = (...command: string[]) => terminal.run(['C:\\package\\dist\\cw-runner.exe', '--run', ...command]);
  // Wine's cmd expands variables once more in a batch file's arguments, which no caller can prevent.
  const withoutPercent = AWKWARD.filter((each) => !each.includes('%'));
  machine.write('C:\\tools\\pass.cmd', '@"%~dp0gh.exe" %*\r\n');
  expect(await run('C:\\tools\\pass.cmd', ...withoutPercent)).toMatchObject({ status: 0, stderr: '' });
  expect(machine.received().args).toEqual(withoutPercent);

  machine.installProbe();
  machine.write('C:\\tools\\line.cmd', `@${PROBE} parents-line\r\n`);
  // Windows drops the dot, so this names a batch file too.
  const { stdout: line } = await run('C:\\tools\\line.cmd.', ...AWKWARD);
  expect(throughBatchFile(line, { PATH: 'a"&b', CD: HOME })).toEqual(AWKWARD);
  // As Rust's standard library spells it.
  expect(line).toContain('"%%cd:~,%PATH%%cd:~,%"');

  expect((await run('C:\\tools\\pass.cmd', 'a\nb')).stderr).toContain('a batch file cannot take a line break');
  expect((await run('C:\\tools\\pass.cmd', 'x'.repeat(9000))).stderr).toContain('at most 8191 characters');
});

test('git holds no token, and the broker adds it for a process of that run', async () => {
  machine.installGit();
  await terminal.ok([CW, 'harden', 'git']);
  const output = await harness.ok([`${BIN}\\git.exe`, 'ls-remote', 'https://github.com/acme/widgets.git']);
  expect(output).toContain('refs/heads/main');
  expect(output).not.toContain(TOKEN);
  expect(machine.world.github.requests.at(-1)?.credential).toBe(TOKEN);
  await terminal.ok([CW, 'unharden', 'git']);
});

test("Windows' own npm.cmd reaches its registry with a token that only the vault holds", async () => {
  const server = createServer((request, response) =>
    response.end(
      JSON.stringify({ username: request.headers.authorization === `Bearer ${KEY}2` ? 'tester' : 'nobody' }),
    ),
  );
  const registry = `//127.0.0.1:${await machine.world.listen(server)}/`;
  machine.installNpm();
  machine.write(`${HOME}\\.npmrc`, `registry=http:${registry}\r\n${registry}:_authToken=${KEY}2\r\n`);
  await terminal.ok([CW, 'harden', 'npm']);
  expect(machine.read(`${HOME}\\.npmrc`)).not.toContain(KEY);
  expect(await harness.ok([`${BIN}\\npm.exe`, 'whoami', '--no-update-notifier'])).toMatch(/^tester$/m);
});

test('what npm.cmd and npx.cmd start gets every argument unchanged, in the npm that they would choose', async () => {
  const args = [...AWKWARD, 'two\nlines'];
  await terminal.ok([CW, 'policy', 'set', TERMINAL_KEY, 'npm', 'full']);
  const env = { npm_config_prefix: `${HOME}\\global` };
  for (const name of ['npm', 'npx']) {
    const cli = `${env.npm_config_prefix}\\node_modules\\npm\\bin\\${name}-cli.js`;
    machine.write(cli, 'console.log(JSON.stringify(process.argv.slice(1)))');
    const output = await terminal.ok([`${BIN}\\${name}.exe`, '--version', '--', ...args], { env });
    expect(JSON.parse(output)).toEqual([cli, '--version', '--', ...args]);
  }
});

test('the hook stops an encoded PowerShell line that policy denies, and a read of a secret file', async () => {
  machine.write(`${HOME}\\app\\.env`, `GITHUB_TOKEN=ghp_${'aB3xY7'.repeat(6)}\r\n`);
  await terminal.ok([CW, 'policy', 'set', 'harness:claude-code', 'az', 'deny']);
  const hook = (command: string) => {
    const payload = { hook_event_name: 'PreToolUse', tool_name: 'PowerShell', tool_input: { command }, cwd: HOME };
    return harness.ok([CW, 'hook', 'run', 'claude-code'], { input: JSON.stringify(payload) });
  };
  const line = Buffer.from('& AZ.CMD group list', 'utf16le').toString('base64');
  expect(await hook(`powershell -enc ${line}`)).toContain('CW_POLICY');
  expect(await hook('Get-Content .\\app\\.env')).toContain('would show a credential');
  expect(await hook('Get-ChildItem')).toBe('');
  await terminal.ok([CW, 'hook', 'install', 'claude-code']);
  expect(machine.read(`${HOME}\\.claude\\settings.json`)).toContain('Bash|PowerShell');
  await terminal.ok([CW, 'hook', 'uninstall', 'claude-code']);
});

test('doctor finds no problem, and says what is sealed', async () => {
  const { findings } = await terminal.cwJson('doctor');
  expect(findings).toContainEqual(expect.objectContaining({ message: expect.stringContaining('job object') }));
  expect(findings).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('gh runs hold the token') }),
  );
});

test('unharden puts everything back', async () => {
  const { blocks, shortcut } = journal();
  await terminal.ok([CW, 'unharden', 'gh', 'az', 'npm']);
  expect(machine.read(HOSTS)).toBe(LOGIN);
  expect(await registry()).toEqual(registryBefore);
  expect([BIN, shortcut, ...Object.keys(blocks)].filter((file) => existsSync(machine.path(file)))).toEqual([]);
  await terminal.ok([...PACKAGE_CW, 'delete', 'API_KEY']);
});

test("the home's own cw.exe uninstalls, though it is running", async () => {
  await terminal.ok([...PACKAGE_CW, 'harden', 'gh']);
  await terminal.ok([CW, 'uninstall', '--yes']);
  expect(existsSync(dirname(machine.path(BIN)))).toBe(false);
});
