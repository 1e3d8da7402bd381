// Who may reach the agent. The tests follow one another on one machine. See accounts.cjs for what Wine cannot show.
import { X509Certificate } from 'node:crypto';
import { copyFileSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { waitFor, worlds } from '../../rig';
import { BIN, HOME, Machine, NODE, PACKAGE_CW, PROBE, type WindowsLauncher } from './machine';

jest.setTimeout(240_000);

const TOKEN = 'gho_FakeTokenForTheWindowsTest0123456789';
const AWS_KEYS = '[default]\naws_access_key_id = AKIAFAKEFORWINDOWS01\naws_secret_access_key = fake-aws-secret\n';
const ROOT = `${HOME}\\.cmdwarden`;
const ADDRESS = `${ROOT}\\run\\agent.sock`;
const [CW, GH, GIT] = ['cw', 'gh', 'git'].map((name) => `${BIN}\\${name}.exe`) as [string, string, string];
const [USER, OFFLINE, ONLINE, GUEST] = [1000, 1005, 1006, 501].map((id) => `S-1-5-21-0-0-0-${id}`) as string[];
const ENROL = [CW, 'policy', 'enroll', '--kind', 'ai-harness', '--account'];
const LS_REMOTE = [GIT, 'ls-remote', 'https://github.com/acme/widgets.git'];
const SEES_ACCOUNTS = { env: { NODE_OPTIONS: '--require C:/accounts.cjs' } };
/** In the person's own terminal, so that only its account can make it a harness. */
const SANDBOX = { env: { RUNS_AS: ONLINE! } };

const startWorld = worlds('all');
let machine: Machine;
let terminal: WindowsLauncher;

const pipeRules = () => terminal.ok([PROBE, 'pipe-rules', machine.read(ADDRESS)]);
const fileRules = () => JSON.parse(machine.read('C:\\file-rules.json')) as Record<string, string>;
const sharedWith = (sid: string) =>
  Object.keys(fileRules())
    .filter((path) => fileRules()[path]!.includes(sid))
    .map((path) => path.slice(ROOT.length + 1))
    .sort();

async function restartAgent() {
  await terminal.ok([CW, 'agent', 'stop']);
  const agent = [NODE, '--require', 'C:\\accounts.cjs', 'C:\\package\\dist\\agent.mjs', ROOT];
  terminal.start(agent, { env: { TEMP: `${ROOT}\\run`, TMP: `${ROOT}\\run` } });
  await waitFor('the agent', () => existsSync(machine.path(ADDRESS)));
}

beforeAll(async () => {
  machine = await Machine.start(await startWorld(), { SSL_CERT_FILE: '' });
  terminal = machine.terminal;
  machine.world.github.accounts.set(TOKEN, 'tester');
  machine.installProbe();
  machine.installGit();
  machine.write('C:\\accounts.cjs', readFileSync(join(import.meta.dirname, 'accounts.cjs')));
  machine.write('C:\\file-rules.json', '{}');
  machine.write(`${HOME}\\Roaming\\GitHub CLI\\hosts.yml`, `github.com:\n  oauth_token: ${TOKEN}\n  user: tester\n`);
  await terminal.ok([...PACKAGE_CW, 'harden', 'gh', 'git']);
  await terminal.ok([GH, '--version']);
});

test('the pipe belongs to its user, and opens to another account only while that is enrolled', async () => {
  const own = `O:${USER}D:P(A;;FA;;;${USER})`;
  const rules = async () => (await pipeRules()).replace('D:(', 'D:P(');
  expect(await rules()).toBe(own);
  await terminal.ok([...ENROL, GUEST!, '--key', 'harness:codex']);
  // Without 0x4, the right to add an instance, and without the rights to change the owner or the list.
  expect(await rules()).toBe(`${own}(A;;0x12018b;;;${GUEST})`);
  await terminal.ok([CW, 'policy', 'unenroll', '--account', 'guest']);
  expect(await rules()).toBe(own);
});

test('a group, an unknown name and the person themselves are no sandbox account', async () => {
  const refusals = { Everyone: 'is a group', 'No Such': 'knows no account', [USER!]: 'your own', [GUEST!]: '--key' };
  for (const [name, cause] of Object.entries(refusals)) {
    expect(await terminal.run([...ENROL, name])).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  }
});

test('an ancestor that cannot be opened is still the launcher, and hides no harness above it', async () => {
  const whoami = [PROBE, 'run-closed', `"${CW}" whoami --json`];
  // Wine 8 tells only the name of such a process, and Windows its path too.
  const key = expect.stringMatching(/^(hidden:probe|exe:c:\/probe\.exe)$/);
  expect(JSON.parse(await terminal.ok(whoami))).toMatchObject({ key, kind: null });
  const harness = terminal.nest('C:\\npm\\node_modules\\@anthropic-ai\\claude-code\\cli.js');
  expect(JSON.parse(await harness.ok(whoami))).toMatchObject({ key: 'harness:claude-code' });
});

test("a shim sends nothing to a pipe that the home's owner does not own", async () => {
  await terminal.ok([CW, 'agent', 'stop']);
  const serve = [PROBE, 'serve', '\\\\.\\pipe\\cmdwarden-0123', `O:${GUEST}D:(A;;FA;;;WD)`, ADDRESS];
  const served = terminal.start(serve);
  await waitFor('the other pipe', () => existsSync(machine.path(ADDRESS)) && machine.read(ADDRESS).endsWith('0123'));
  expect(await terminal.ok([GH, 'pr', 'list'])).toContain('[CmdWarden: GH_TOKEN]');
  expect((await served()).stdout).toBe('got nothing');
});

test("the broker trusts a CA once the system's store has it", async () => {
  expect((await terminal.run(LS_REMOTE)).stdout).not.toContain('refs/heads/main');
  machine.write('C:\\ca.der', new X509Certificate(readFileSync(machine.world.caFile)).raw);
  await terminal.ok([PROBE, 'store-certificate', 'ROOT', 'C:\\ca.der']);
  await restartAgent();
  expect(await terminal.ok(LS_REMOTE)).toContain('refs/heads/main');
});

test('an account that is not enrolled gets nothing, and setup and doctor offer to enrol it', async () => {
  expect((await terminal.run([GH, 'pr', 'list'], SANDBOX)).stderr).toContain('CW_SANDBOXED');
  expect(sharedWith(ONLINE!)).toEqual(['', 'bin', 'launch.json', 'runtime']);
  const offer = '--kind ai-harness --account CodexSandboxOnline';
  expect((await terminal.run([CW, 'doctor'], SEES_ACCOUNTS)).stdout).toContain(offer);
  expect(await terminal.ok([CW, 'setup', '--dry-run'], SEES_ACCOUNTS)).toContain(offer);
  const { stdout } = await terminal.run([CW, 'setup', '--yes', '--sandbox'], SEES_ACCOUNTS);
  expect(stdout).toContain('enrolled the account CodexSandboxOnline');
  expect(await terminal.ok([CW, 'policy', 'list'])).toMatch(/Sandbox accounts\s+CodexSandboxOffline +harness:codex/);
});

test('an enrolled account may read the programs, the address and the public files, and nothing else', async () => {
  const inRun = ['agent.sock', 'bundles', 'ca', 'gh'].map((name) => `run\\${name}`);
  expect(sharedWith(ONLINE!)).toEqual(['', 'bin', 'launch.json', ...inRun, 'runtime']);
  expect(fileRules()[ROOT]).toContain(`(A;;0x1200a0;;;${ONLINE})`);
  expect(Object.values(fileRules()).join()).not.toMatch(new RegExp(`FA;;;(${ONLINE}|${OFFLINE})`));

  await terminal.ok([CW, 'save', 'API_KEY'], { input: 'a-fake-key-for-the-windows-test' });
  machine.write(`${HOME}\\app.tpl`, 'key=cw://API_KEY');
  const inject = [CW, 'inject', '--template', `FILE=${HOME}\\app.tpl`, '--', 'C:\\tools\\gh'];
  const outcome = terminal.start(inject, SANDBOX);
  const card = await waitFor('a card', async () => (await terminal.cwJson('requests')).at(-1));
  await terminal.ok([CW, 'approve', card.id]);
  expect((await outcome()).status).toBe(0);
  const folder = machine.received().env.FILE.replace(/\\0\\app$/, '');
  expect([ONLINE, OFFLINE].map((sid) => fileRules()[folder]!.includes(sid!))).toEqual([true, false]);
});

test("an enrolled account is its harness even in the person's terminal, and reads through the broker", async () => {
  expect(await terminal.cwJson('whoami', SANDBOX)).toMatchObject({ key: 'harness:codex', kind: 'ai-harness' });
  expect(await terminal.ok([GH, 'pr', 'list'], SANDBOX)).toContain('[CmdWarden: GH_TOKEN]');
  expect(await terminal.ok(LS_REMOTE, SANDBOX)).toContain('refs/heads/main');
  expect(machine.world.github.requests.at(-1)?.credential).toBe(TOKEN);
});

test("an enrolled account gets no copy of a file of the person's by naming it as a tool's settings", async () => {
  const settings = { 'private\\config.yml': 'editor: private-words\n', '.aws\\credentials': AWS_KEYS };
  for (const [file, text] of Object.entries(settings)) machine.write(`${HOME}\\${file}`, text);
  copyFileSync(machine.path('C:\\tools\\gh.exe'), machine.path('C:\\tools\\aws.exe'));
  await terminal.ok([CW, 'harden', 'aws']);
  const named = { GH_CONFIG_DIR: `${HOME}\\private`, AWS_CONFIG_FILE: `${HOME}\\private\\config.yml` };
  const copied = async (env: Record<string, string>) => {
    await terminal.ok([GH, 'pr', 'list'], { env });
    await terminal.ok([`${BIN}\\aws.exe`, 'configure', 'get', 'region'], { env });
    return {
      gh: machine.read(`${machine.received().env.GH_CONFIG_DIR}\\config.yml`).includes('private-words'),
      aws: machine.received('C:\\tools\\aws.exe').env.AWS_CONFIG_FILE !== named.AWS_CONFIG_FILE,
    };
  };
  expect(await copied({ ...named, ...SANDBOX.env })).toEqual({ gh: false, aws: false });
  expect(await copied(named)).toEqual({ gh: true, aws: true });
});

test("an enrolled account's PATH offers no program in place of a pinned one that is gone", async () => {
  const [real, theirs] = [machine.path('C:\\tools\\gh.exe'), machine.path('C:\\theirs\\gh.exe')];
  machine.world.mkdir(dirname(theirs));
  renameSync(real, theirs);
  const { stderr } = await terminal.run([GH, 'pr', 'list'], { env: { ...SANDBOX.env, PATH: 'C:\\theirs' } });
  renameSync(theirs, real);
  expect(stderr).toContain('CW_NO_TOOL');
});

test('an enrolled account cannot administer, and gets no card for trying', async () => {
  for (const command of [
    [CW, 'policy', 'enroll', '--kind', 'terminal'],
    [CW, 'agent', 'stop'],
    [CW, 'explain', '--', 'git', 'push'],
    [GH, 'auth', 'logout'],
  ]) {
    const refusal = { status: 77, stderr: expect.stringMatching(/^CmdWarden: CW_POLICY.*sandbox account/) };
    expect(await terminal.run(command, SANDBOX)).toMatchObject(refusal);
  }
});

test('an account counts only from the sealed policy', async () => {
  const policy = machine.read(`${ROOT}\\policy.json`);
  machine.write(`${ROOT}\\policy.json`, policy.replace(OFFLINE!, GUEST!));
  await restartAgent();
  await terminal.ok([CW, 'whoami']);
  expect((await pipeRules()).match(/S-1-5-21[\d-]+/g)).toEqual([USER, USER, OFFLINE, ONLINE]);
  machine.write(`${ROOT}\\policy.json`, policy);
  await restartAgent();
});

test('uninstall shuts every account out, also where the home stays', async () => {
  expect(await terminal.ok([CW, 'uninstall', '--yes'])).toContain('shut out the sandbox account CodexSandboxOnline');
  expect(await pipeRules()).not.toContain(ONLINE);
  expect(sharedWith(ONLINE!).filter((path) => /^run\\(?!cmdwarden-)/.test(path))).toEqual([]);
});
