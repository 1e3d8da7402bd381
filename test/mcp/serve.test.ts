import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { holdsSecret, waitFor, worlds } from '../rig';
import { connect } from './client';

const VALUE = 'Xq7vLm2Zr9TnK4wBd8Yc5Hs';
const OTHER = 'Pw3eRt6yUi9oAs2dFg5hJk8';
const startWorld = worlds('all');
let world, harness, mcp;

const sh = (line, more = {}) => ({ command: ['sh', '-c', line], secrets: ['A'], ...more });
const run = (line, more = {}, signal?) => mcp.use('run_with_secrets', sh(line, more), signal);
const bash = (line, more = {}, signal?) => run('', { command: ['bash', '-c', line], ...more }, signal);

beforeAll(async () => {
  world = await startWorld();
  world.login();
  await world.clone();
  await world.harden();
  await world.terminal.ok('cw save A --host api.example.com', { input: VALUE });
  await world.terminal.ok('cw save B', { input: OTHER });
  await world.terminal.ok(`cw save ELSEWHERE --project ${world.mkdir('other')}`, { input: 'another-projects' });
  await world.terminal.ok("cw policy allow inject bash --secret '*' && cw policy deny gh repo delete");
  harness = await world.enroll(world.harness());
  mcp = await connect(harness, { env: { INHERITED: 'cw://B' } });
});

afterAll(() => {
  for (const value of [VALUE, OTHER, world.github.token]) {
    if (holdsSecret(mcp.server.stdout + mcp.server.stderr, value)) throw new Error('a value reached the client');
  }
});

test('says what runs with no prompt', async () => {
  const { launcher, tools, rules } = await mcp.use('list_allowed');
  expect(launcher).toBe(harness.key);
  expect(tools).toContainEqual({
    tool: 'gh',
    level: 'read',
    classes: expect.objectContaining({ read: 'allow', write: 'ask' }),
  });
  expect(rules.map(({ effect, covers }) => `${effect} ${covers}`)).toContain('deny gh repo delete');
});

test('explains each gated command of a line', async () => {
  expect(await mcp.use('explain_command', { command: 'gh pr list | cat && git push --force' })).toMatchObject({
    commands: [
      { class: 'read', decision: 'allow' },
      { class: 'destructive', decision: 'ask' },
    ],
    notGated: ['cat'],
  });
  expect(await mcp.use('explain_command', { command: 'gh "' })).toMatchObject({ isError: true });
});

test("lists and describes this project's names", async () => {
  expect((await mcp.use('list_secrets')).secrets.map(({ name }) => name)).toEqual(['A', 'B']);
  expect(await mcp.use('describe_secret', { name: 'A' })).toMatchObject({
    hosts: ['api.example.com'],
    reference: 'cw://A',
  });
  expect((await mcp.use('describe_secret', { name: VALUE })).text).toContain('CW_NO_SECRET');
});

test('tells why the last call was denied', async () => {
  expect(await mcp.use('last_denial')).toEqual({ denied: false });
  await harness.sh('gh repo delete acme/widgets --yes');
  expect(await mcp.use('last_denial')).toMatchObject({
    code: 'CW_POLICY',
    why: expect.stringContaining('gh repo delete'),
  });
});

test('scans a text, and repeats none of its secrets', async () => {
  const token = `ghp_${'aB3dE6gH9'.repeat(4)}`;
  const result = await mcp.use('scan_text', { text: `clean\r\nsaw ${VALUE}\nand ${token}` });
  expect(result.findings).toMatchObject([{ name: 'A', line: 2, column: 5 }, { line: 3 }]);
  expect(JSON.stringify(result)).not.toContain(token);
  expect(await mcp.use('scan_text', { text: 'clean' })).toEqual({ count: 0, findings: [] });
});

test('a command gets the secrets that it names, and the model gets no value of the vault', async () => {
  world.write('widgets/log', OTHER);
  expect(await bash('cat; echo ${#A} $A $INHERITED; cat log >&2; exit 3')).toEqual({
    status: 'finished',
    exitCode: 3,
    stdout: `${VALUE.length} [CmdWarden: A]\n`,
    stderr: '[CmdWarden: B]',
    truncated: false,
  });
});

test('bounds output and time, and the limit cuts no value in two', async () => {
  const cut = await bash('printf "%490s" x; cat log; seq 1000000; echo late >&2', { maxOutput: 500 });
  expect(cut).toMatchObject({ stdout: `${'x'.padStart(490)}[CmdWarden: B]`, stderr: 'late\n', truncated: true });
  expect(await bash('sleep 600', { timeoutSeconds: 1 })).toMatchObject({ exitCode: 124 });
  expect(await bash('sleep 600 & echo left')).toMatchObject({ exitCode: 0, stdout: 'left\n' });
});

test('refuses bad input with its cause', async () => {
  expect(await run('true', { secrets: ['NONE'] })).toMatchObject({
    status: 'refused',
    stderr: expect.stringContaining('CW_NO_SECRET'),
  });
  expect(await run('true', { secrets: ['--clean-env'] })).toMatchObject({ status: 'refused' });
  expect((await run('true', { cwd: '/no/such' })).text).toContain('is not a folder');
  expect(await run('true', { command: [] })).toMatchObject({ isError: true });
  expect((await mcp.use('run_request', { request: 'none' })).text).toContain('no such request');
});

test('with no way to ask, returns a request that runs once after its approval', async () => {
  const { status, request } = await run('echo ran >> once', { reason: 'to deploy' });
  expect(status).toBe('needs-approval');
  expect(await mcp.use('run_request', { request })).toMatchObject({ status: 'needs-approval', request });
  expect(await world.cwJson('requests')).toMatchObject([{ id: request, reason: 'to deploy', launcher: harness.key }]);
  await world.terminal.ok(`cw approve ${request}`);
  expect(await mcp.use('run_request', { request })).toMatchObject({ exitCode: 0 });
  expect(await mcp.use('run_request', { request })).toMatchObject({ isError: true });
  expect(world.read('widgets/once')).toBe('ran\n');
});

test('a server that a terminal started is no terminal', async () => {
  const { use, client, server } = await connect(world.terminal);
  expect(await use('list_allowed')).toMatchObject({ kind: 'ai-harness' });
  const { status, request } = await use('run_with_secrets', sh('true'));
  expect(status).toBe('needs-approval');
  await world.terminal.ok(`cw deny ${request}`);
  await client.close();
  expect((await server.done).status).toBe(0);
});

const waiting = () => world.waitForCard(({ state }) => state === 'waiting');

test('waits for the card, or leaves it on screen and gives the result later', async () => {
  await world.watchGate();
  const waited = run('echo $A');
  await world.terminal.ok(`cw approve ${(await waiting()).id}`);
  expect(await waited).toMatchObject({ stdout: '[CmdWarden: A]\n', stderr: '' });

  const { request } = await run('echo ran | tee -a later', { waitSeconds: 0 });
  expect(existsSync(world.path('widgets/later'))).toBe(false);
  await world.terminal.ok(`cw approve ${request}`);
  expect(await run('echo ran | tee -a later')).toMatchObject({ stdout: 'ran\n' });
  expect(world.read('widgets/later')).toBe('ran\n');
});

test('a cancelled call ends its command', async () => {
  const cancel = new AbortController();
  const call = bash('trap "touch ended" TERM; touch began; sleep 600 & wait', {}, cancel.signal).catch(
    () => 'cancelled',
  );
  await waitFor('its start', () => existsSync(world.path('widgets/began')));
  cancel.abort();
  expect(await call).toBe('cancelled');
  await waitFor('its end', () => existsSync(world.path('widgets/ended')));
});

test('a denial reaches the model', async () => {
  const denied = run('echo no');
  await world.terminal.ok(`cw deny ${(await waiting()).id}`);
  expect(await denied).toMatchObject({ status: 'refused', stderr: expect.stringMatching(/CW_DENIED[^]*Do not retry/) });
});
