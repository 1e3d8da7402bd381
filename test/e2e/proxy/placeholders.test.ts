import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { WebSocketServer } from 'ws';
import { checkout, holdsSecret, type World, worlds } from '../../rig';
import { addSite, bearer, save, type Site, unlock, useProxy, VALUE } from './support';

const startWorld = worlds('all');
let world: World;
let api: Site, second: Site, other: Site, local: Site;

const run = (command: string) => world.terminal.ok(command);

beforeAll(async () => {
  world = await startWorld();
  [api, second, other, local] = await Promise.all(
    ['api.example.com', 'second.example.com', 'other.example.com', 'localhost'].map((name) => addSite(world, name)),
  );
  await unlock(world);
  await save(world, 'API --host api.example.com --host localhost');
  await save(world, 'NAMED --host second.example.com --header X-Own --query key --field password --field user.pin');
  await useProxy(world);
});

beforeEach(() => {
  for (const site of [api, second, other, local]) site.received.length = 0;
});

test('an authentication header gets the value, in Basic too', async () => {
  expect(await run(`${bearer()} -H 'X-Api-Key: cw://API' ${api.url}/`)).toBe('ok');
  expect(api.last().headers).toMatchObject({ authorization: `Bearer ${VALUE}`, 'x-api-key': VALUE });
  for (const [typed, sent] of [
    ['me:cw://API', `me:${VALUE}`],
    ['cw://API:', `${VALUE}:`],
    ['cw://API', `${VALUE}:`],
  ]) {
    await run(`curl -sS -u ${typed} ${api.url}/`);
    expect(api.last().headers.authorization).toBe(`Basic ${btoa(sent)}`);
  }
});

test('a host on this machine may speak plain HTTP, tunnelled or not, on any port', async () => {
  for (const words of [
    local.url,
    local.plainUrl,
    `--proxytunnel ${local.plainUrl}`,
    `--http2 -d a=1 ${local.plainUrl}`,
  ])
    expect(await run(`${bearer()} ${words}`)).toBe('ok');
  expect(local.received.map(({ headers }) => headers.authorization)).toEqual(Array(4).fill(`Bearer ${VALUE}`));
  expect(local.last().body).toBe('a=1');
});

test('a header or a field that was not named keeps the placeholder', async () => {
  const json = '{"comment":"cw://API","password":"cw://API"}';
  await run(
    `${bearer()} -H 'X-Own: cw://API' -H 'Cookie: a=cw://API' --json '${json}' '${api.url}/cw://API?key=cw://API'`,
  );
  const { authorization, ...headers } = api.last().headers;
  expect(authorization).toContain(VALUE);
  expect(api.last()).toMatchObject({ url: '/cw://API?key=cw://API', body: json });
  expect(headers).toMatchObject({ 'x-own': 'cw://API', cookie: 'a=cw://API' });
});

test('named headers and fields get the value, and nothing around them changes', async () => {
  const encoded = encodeURIComponent(VALUE);
  await run(`curl -sS -H 'x-own: cw://NAMED' '${second.url}/?q=cw://NAMED&key=cw%3A%2F%2FNAMED&z=%7e'`);
  expect(second.last()).toMatchObject({ url: `/?q=cw://NAMED&key=${encoded}&z=%7e`, headers: { 'x-own': VALUE } });

  await run(`curl -sS -H 'Transfer-Encoding: chunked' -d 'note=cw://NAMED&password=cw://NAMED' ${second.url}`);
  expect(second.last().body).toBe(`note=cw://NAMED&password=${encoded}`);

  const json = (value: string) =>
    `{"é": 12345678901234567890, "password": ${value}, "user": {"pin": ${value}, "password": "cw://NAMED"}}`;
  await run(`curl -sS --json '${json('"cw:\\/\\/NAMED"')}' ${second.url}`);
  expect(second.last().body).toBe(json(JSON.stringify(VALUE)));

  await run(`curl -sS -F note=cw://NAMED -F password=cw://NAMED ${second.url}`);
  const { body, headers } = second.last();
  const form = await new Response(body, { headers: { 'content-type': headers['content-type']! } }).formData();
  expect([...form]).toEqual([
    ['note', 'cw://NAMED'],
    ['password', VALUE],
  ]);
});

test('a named field cannot be smuggled into a comment', async () => {
  for (const words of [
    `-d '{"comment":"&password=cw://NAMED&"}'`,
    `--json '{"password":"see cw://NAMED"}'`,
    `-H 'Content-Type: text/plain' -d 'password=cw://NAMED'`,
    `-F 'password=cw://NAMED;filename=note.txt'`,
  ]) {
    await run(`curl -sS ${words} ${second.url}`);
    expect(second.last().body).toContain('cw://NAMED');
  }
});

test('another host, plain HTTP and another port get CW_HOST or only the placeholder, and no card', async () => {
  for (const url of [second.url, other.plainUrl, api.plainUrl])
    expect(await run(`${bearer()} -i ${url}`)).toMatch(/403 Forbidden[^]*CmdWarden: CW_HOST: API goes only to api/);
  expect(await run(`curl -sS -d password=cw://NAMED ${api.url}`)).toContain('CW_HOST');
  expect([api, second, other].flatMap(({ received }) => received)).toEqual([]);
  expect(await world.cwJson('requests')).toEqual([]);
  expect((await world.cwJson('audit --limit 1'))[0]).toMatchObject({
    tool: 'proxy',
    decision: 'deny',
    code: 'CW_HOST',
  });

  await run(`${bearer()} ${api.url}:8443`);
  expect(api.last().headers.authorization).toBe('Bearer cw://API');
  await run(`${bearer()} -H 'Host: other.example.com' ${api.url}`);
  expect(api.last().headers.host).toBe('api.example.com');
});

test('a host with no secret is tunnelled unopened', async () => {
  expect(await run(`${bearer()} --cacert ${world.caFile} ${other.url}`)).toBe('ok');
  expect(other.last().headers.authorization).toBe('Bearer cw://API');
  expect((await world.terminal.sh(`curl -sS --cacert ${world.caFile} ${api.url}`)).stderr).toContain('certificate');
  const { stderr } = await world.terminal.sh('curl -sSv https://unmapped.example.com');
  expect(stderr).toContain('502 CmdWarden: CW_UPSTREAM: unmapped.example.com cannot be reached');
});

test('a redirect takes only the placeholder along', async () => {
  api.routes['/away'] = (response) => response.writeHead(302, { location: other.url }).end();
  expect(await run(`${bearer()} --location-trusted ${api.url}/away`)).toBe('ok');
  expect(other.last().headers.authorization).toBe('Bearer cw://API');
});

test('a server with a false certificate gets nothing', async () => {
  local.server.setSecureContext(world.network.authority.issue(['wrong.example.org']));
  local.server.closeAllConnections();
  expect(await run(`${bearer()} -k ${local.url}`)).toContain('CW_CERTIFICATE');
  expect(local.received).toEqual([]);
});

test('an unknown name suggests the nearest, and a value that fits no header is refused', async () => {
  expect(await run(`${bearer('APY')} ${api.url}`)).toMatch(/CW_NO_SECRET.*Did you mean API/);
  await save(world, 'LINES --host api.example.com', 'first line\r\nX-Injected: yes');
  expect(await run(`${bearer('LINES')} ${api.url}`)).toContain(
    'CW_USAGE: the value for the header authorization holds',
  );
  expect(api.received).toEqual([]);
});

test("a project's secret serves the processes in its folder", async () => {
  const project = world.mkdir('project');
  await save(world, `API --project ${project} --host api.example.com`, 'the-projects-own');
  await world.terminal.ok(`${bearer()} ${api.url}`, { cwd: world.mkdir('project/src') });
  expect(api.last().headers.authorization).toBe('Bearer the-projects-own');
});

test('an echo of the value is masked, on later pages too', async () => {
  const html = VALUE.replace('&', '&amp;').replace('"', '&quot;').replace('<', '&lt;').replace('>', '&gt;');
  const echoes: Site['routes'] = {
    '/json': (response) => response.end(JSON.stringify({ echo: VALUE })),
    '/html': (response) => response.end(html),
    '/gzip': (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(VALUE)),
    '/br': (response) => response.writeHead(200, { 'content-encoding': 'br' }).end(brotliCompressSync(VALUE)),
    '/head': (response) => response.writeHead(302, VALUE, { location: `/?k=${encodeURIComponent(VALUE)}` }).end(),
    '/split': (response) => response.write(VALUE.slice(0, 9), () => response.end(VALUE.slice(9))),
    '/base64': (response) => response.end(btoa(`me:${VALUE}`)),
  };
  Object.assign(api.routes, echoes);
  for (const curl of [bearer(), 'curl -sS']) {
    for (const path of Object.keys(echoes)) {
      const shown = await run(`${curl} -i --compressed ${api.url}${path}`);
      expect(shown).toContain('cw://API');
      expect(shown.includes('sk-test') || holdsSecret(shown, VALUE)).toBe(false);
    }
  }
  api.routes['/zstd'] = (response) => response.writeHead(200, { 'content-encoding': 'zstd' }).end(VALUE);
  expect(await run(`${bearer()} ${api.url}/zstd`)).toContain('CW_UPSTREAM');
  expect(world.filesHolding(VALUE)).toEqual([]);
});

test('a large download arrives whole, opened or tunnelled', async () => {
  const bytes = randomBytes(16 << 20);
  for (const site of [api, other]) {
    site.routes['/large'] = (response) => response.writeHead(200, { connection: 'close' }).end(bytes);
    expect(await run(`${bearer()} ${site.url}/large | sha256sum`)).toContain(
      createHash('sha256').update(bytes).digest('hex'),
    );
  }
});

test("a client's own proxy and CA count for nothing on the far side", async () => {
  const harness = await world.enroll(world.harness());
  const env = { HTTPS_PROXY: other.plainUrl, SSL_CERT_FILE: '/dev/null' };
  await harness.ok('cw proxy env', { env });
  expect(await harness.ok(`${bearer()} -x $CW_PROXY --cacert $CW_PROXY_CA ${api.url}`, { env })).toBe('ok');
  expect(other.received).toEqual([]);
});

test('a streamed answer arrives as it is sent, and a client that leaves ends it', async () => {
  const asked = new Promise<ServerResponse>((resolve) => (api.routes['/events'] = resolve));
  const curl = world.terminal.start(`exec ${bearer()} -vN ${api.url}/events`);
  const response = await asked;
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  await curl.waitForStderr('text/event-stream');
  response.write('data: one\n\n');
  await curl.waitForStdout('data: one\n\n');
  curl.kill();
  await once(response, 'close');
});

test('a WebSocket gets the value, and its messages are masked', async () => {
  new WebSocketServer({ server: api.server, perMessageDeflate: true }).on('connection', (socket, { headers }) => {
    socket.send(headers.authorization === `Bearer ${VALUE}` ? 'welcome' : 'who?');
    socket.on('message', (message) => {
      socket.send(`${message} ${VALUE.slice(0, 9)}`, { fin: false });
      socket.send(`${VALUE.slice(9)} sk-`);
      socket.close(1000);
    });
  });
  const script = (name: string) => `
    const WebSocket = require(${JSON.stringify(realpathSync(join(checkout, 'node_modules/ws')))});
    const options = { headers: { authorization: 'Bearer cw://${name}' }, agent: require('https').globalAgent };
    const socket = new WebSocket('wss://api.example.com/chat', options);
    socket.on('open', () => socket.send('x'.repeat(70000))).on('close', (code) => console.log(code));
    socket.on('message', (message) => console.log(String(message).slice(-20)));
    socket.on('error', ({ message }) => console.log(message));`;
  expect(await world.terminal.ok(['node', '-e', script('API')])).toBe('welcome\nxxxxxxx cw://API sk-\n1000');
  expect(await world.terminal.ok(['node', '-e', script('NAMED')])).toContain('Unexpected server response: 403');
});

test('a body too large to inspect is refused, and an upload streams', async () => {
  await run('truncate -s 49M large');
  const send = (words: string) => run(`${words} -X POST -T large`);
  const json = "-H 'Content-Type: application/json'";
  expect(await send(`curl -sSi ${json} ${second.url}/x`)).toMatch(/413[^]*CW_LIMIT/);
  expect(await send(`${bearer()} ${json} -H 'Transfer-Encoding: chunked' ${api.url}/x`)).toContain('CW_LIMIT');
  expect([...api.received, ...second.received]).toEqual([]);
  expect(await send(`${bearer()} ${api.url}/x`)).toBe('ok');
  expect(api.last().body.length).toBe(49 << 20);
});
