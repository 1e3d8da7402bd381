import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { attempt } from '../../../src/diagnostics/error';
import { waitFor, type World, type WorldLauncher, worlds } from '../../rig';
import { addSite, bearer, save, type Site, unlock, useProxy, VALUE } from './support';

const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;
let api: Site;

const send = (words: string, from = harness) => from.ok(`${bearer()} ${words.replace('@', api.url)}`);
const lastRow = async () => (await world.cwJson('audit --limit 1'))[0];
const idIn = (refusal: string) => /CW_NO_GATE.*cw approve (\w+)/.exec(refusal)![1];

beforeAll(async () => {
  world = await startWorld();
  api = await addSite(world, 'api.example.com');
  await unlock(world);
  await save(world, 'API --host api.example.com');
  harness = await world.enroll(world.harness());
  await useProxy(world);
});

beforeEach(() => void (api.received.length = 0));

test('the method gives the class, and the connecting process the launcher', async () => {
  expect(await send('@/v1/items?page=2')).toBe('ok');
  expect(await lastRow()).toMatchObject({
    launcher: harness.key,
    tool: 'proxy',
    args: ['GET', `${api.url}/v1/items?page=2`],
    class: 'read',
    decision: 'allow',
  });
  for (const [words, commandClass] of Object.entries({
    '-X POST': 'write',
    '-X PURGE': 'write',
    '-X DELETE': 'destructive',
    "-H 'X-HTTP-Method-Override: DELETE'": 'destructive',
    '-d _method=delete': 'destructive',
  })) {
    expect(await send(`${words} @/v1/items`)).toContain('CW_NO_GATE');
    expect(await lastRow()).toMatchObject({ launcher: harness.key, class: commandClass, decision: 'deny' });
  }
  expect(await send('@/v1/items', world.launcher('stranger'))).toContain('CW_NO_GATE');
  expect(await send('-X POST @/v1/items', world.terminal)).toBe('ok');
  expect(api.received.map(({ method }) => method)).toEqual(['GET', 'POST']);
});

test('a request with no placeholder needs no decision', async () => {
  expect(await world.launcher('stranger').ok(`curl -sS -X DELETE ${api.url}/public`)).toBe('ok');
});

test("leaving the harness's tree does not make a request the terminal's", async () => {
  await harness.ok(`(setsid env -u CLAUDECODE -u AI_AGENT ${bearer()} -X POST ${api.url} >left 2>&1 &)`);
  await waitFor('the refusal', () => world.read('left').includes('CW_NO_GATE'));
  expect(api.received).toEqual([]);
});

test('an approval is for that request, with that body, once', async () => {
  await world.terminal.ok(`cw approve ${idIn(await send('-d amount=5 @/pay'))}`);
  expect(await send('-d amount=9 @/pay')).toContain('CW_NO_GATE');
  expect(await send('-d amount=5 @/pay')).toBe('ok');
  expect(await send('-d amount=5 @/pay')).toContain('CW_NO_GATE');
  expect(api.received.map(({ body }) => body)).toEqual(['amount=5']);
});

test('the card and the log have the reason, and the server does not', async () => {
  const gate = await world.watchGate();
  const own = world.harness();
  const posted = send(`-H 'X-CmdWarden-Reason: für the release' --json '{"title":"Hi"}' @/v1/notes`, own);
  const card = await world.waitForCard();
  expect(card).toMatchObject({
    launcher: harness.key,
    class: 'write',
    reason: 'für the release',
    credential: 'API',
    why: 'sends API in the header authorization, with {"title":"Hi"}',
    target: { host: 'api.example.com', path: '/v1/notes', secrets: ['API'] },
  });
  expect(api.received).toEqual([]);
  await world.terminal.ok(`cw approve ${card.id} --session`);
  expect(await posted).toBe('ok');
  expect(await lastRow()).toMatchObject({ reason: 'für the release', by: 'person' });
  expect(Object.keys(api.last().headers).join()).not.toMatch(/cmdwarden|proxy/);
  expect(await send('-X PUT @/v1/other', own)).toBe('ok');

  const left = own.start(`exec ${bearer()} -X DELETE ${api.url}/v1/gone`);
  await world.waitForCard();
  left.kill();
  await waitFor('the card to go', async () => (await lastRow()).code === 'CW_RUN_ENDED');
  expect(api.received).toHaveLength(2);
  gate.kill();
  await gate.done;
});

test('rules refine the class by method and path, however the path is spelled', async () => {
  await world.terminal.ok(`cw policy allow proxy post --host api.example.com --path '/v1/chat/*' &&
    cw policy deny proxy --path '/admin*' && cw policy deny proxy PUT --path '/v1/chat/*'`);
  expect(await send('-X POST @/v1/chat/new')).toBe('ok');
  for (const [words, code] of Object.entries({
    '-X POST @/v1/files': 'CW_NO_GATE',
    '-X DELETE @/v1/chat/1': 'CW_NO_GATE',
    "-X POST '@/v1/chat/1?_method=PUT'": 'CW_POLICY',
    '@/admin': 'CW_POLICY',
    '@//%61dmin/users': 'CW_POLICY',
    '--path-as-is -X POST @/v1/chat/../files': 'CW_SCOPE',
    '-X POST @/v1/chat/%2e%2e%2ffiles': 'CW_SCOPE',
  })) {
    expect(`${words} ${await send(words)}`).toContain(code);
  }
  expect(api.received).toHaveLength(1);
  expect(await world.cwJson(`explain -- proxy GET ${api.url}/admin`)).toMatchObject({
    class: 'read',
    decision: 'deny',
  });
  expect((await world.terminal.sh('cw policy allow proxy FETCH')).stderr).toContain('takes one HTTP method');
});

test('a kept connection meets a new level at once', async () => {
  const app = await world.enroll(world.launcher('app'), 'app');
  api.routes['/first'] = async (response) => {
    await world.terminal.ok(['cw', 'policy', 'set', app.key, 'proxy', 'deny']);
    response.end('ok');
  };
  expect(await app.ok(`${bearer()} -w '%{num_connects}' ${api.url}/first ${api.url}/second`)).toMatch(
    /^ok1.*CW_POLICY.*\n0$/,
  );
});

test("a connection that the kernel does not name as this user's is refused", async () => {
  expect(await send(`--interface 127.0.0.2 http://api.example.com`, world.terminal)).toContain("another user's proxy");
});

// Only root can be two users.
(process.getuid?.() === 0 ? test : test.skip)("another user's request is refused", async () => {
  const isInit = (pid: string) =>
    attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8'))?.startsWith(
      `${process.execPath}\0${world.root}/init.js`,
    );
  const inWorld = [`--net=/proc/${readdirSync('/proc').find(isInit)}/ns/net`];
  const curl = ['curl', '-sSv', '-x', world.env.CW_PROXY!, '-H', 'Authorization: Bearer cw://API', api.url];
  const { stderr } = await promisify(execFile)('nsenter', [...inWorld, ...curl], {
    env: { PATH: process.env.PATH },
  }).catch((error) => error);
  expect(stderr).toContain("403 CmdWarden: CW_POLICY: this is another user's proxy");
  expect(JSON.stringify(api.received)).not.toContain(VALUE.slice(0, 9));
});
