import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { PASSPHRASE, waitFor, worlds } from '../../rig';
import { requestIdIn } from '../gate/setup';
import { expectRefusal, hardened } from '../shim/support';

const startWorld = worlds();
const { opentelemetry } = createRequire(import.meta.url)('@opentelemetry/otlp-transformer/build/src/generated/root');
const Schema = opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;

/** What is left of a request after a trip through the protocol's own message types. */
const throughSchema = (body) =>
  Schema.toObject(Schema.decode(Schema.encode(Schema.fromObject(body)).finish()), { longs: String });

test('every row reaches the collector once, masked, across an outage and a restart', async () => {
  const world = await hardened(await startWorld());
  const taken = [];
  let isDown = false;
  const port = await world.listen(
    createServer(async (request, response) => {
      const body = await json(request);
      if (!isDown) taken.push({ body, path: request.url, key: request.headers.authorization });
      response.writeHead(isDown ? 503 : 200).end('{}');
    }),
  );
  const records = () => taken.flatMap(({ body }) => body.resourceLogs[0].scopeLogs[0].logRecords);
  const sent = () =>
    records().map(({ attributes }) => +attributes.find(({ key }) => key === 'cmdwarden.seq').value.intValue);
  const caughtUp = async () => {
    const logged = (await world.cwJson('audit')).map(({ seq }) => seq).reverse();
    await waitFor('the last row', () => sent().includes(logged.at(-1)));
    expect(sent()).toEqual(logged);
  };

  await world.terminal.ok('gh pr list --head saved-only-later');
  await world.terminal.ok('cw save LATER', { input: 'saved-only-later' });
  await world.terminal.ok('cw save OTLP_KEY', { input: 'the-collectors-key' });
  const start = `cw audit export http://127.0.0.1:${port} --header 'Authorization: Bearer cw://OTLP_KEY'`;
  const harness = await world.enroll(world.harness());
  expectRefusal(await harness.sh(start), 'CW_NO_GATE');
  await world.terminal.ok(start);
  await world.terminal.ok('gh api user');
  await caughtUp();

  isDown = true;
  await world.terminal.ok('git fetch && gh pr list');
  expectRefusal(await world.terminal.sh('cw audit export'), 'CW_UPSTREAM');
  expect((await world.terminal.sh('cw doctor')).stdout).toContain('answered 503');
  await world.terminal.ok('cw agent stop');
  isDown = false;
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await caughtUp();

  for (const { body, path, key } of taken) {
    expect([path, key]).toEqual(['/v1/logs', 'Bearer the-collectors-key']);
    expect(throughSchema(body)).toEqual(body);
  }
  expect(JSON.stringify(records())).not.toMatch(/saved-only-later|the-collectors-key/);
  expect(records().map(({ body }) => body.stringValue)).toContain('allow: gh pr list --head [CmdWarden: LATER]');
});

test("a sign-in page takes no rows, a size limit loses none, and a header's key stays secret", async () => {
  const world = await hardened(await startWorld());
  const [sent, keys] = [[], new Set()];
  let isPortal = true;
  const port = await world.listen(
    createServer(async (request, response) => {
      const records = (await json(request)).resourceLogs[0].scopeLogs[0].logRecords;
      if (isPortal) return response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in</h1>');
      if (records.length === 1) sent.push(records[0]);
      keys.add(request.headers['x-team']);
      response.writeHead(records.length === 1 ? 200 : 413).end();
    }),
  );
  const start = (header) => world.terminal.sh(`cw audit export http://127.0.0.1:${port} --header '${header}'`);
  await world.terminal.ok('cw save ELSEWHERE --host api.example.com', { input: 'for-another-host' });
  expectRefusal(await start('X-Team: cw://ELSEWHERE'), 'CW_HOST');

  expect((await start('X-Team: typed-in-the-clear')).stderr).toContain('answered with a web page');
  isPortal = false;
  await world.terminal.ok('cw audit export');
  expect(sent).toHaveLength((await world.cwJson('audit')).length);
  expect([...keys]).toEqual(['typed-in-the-clear']);
  expect(world.filesHolding('typed-in-the-clear')).toEqual([]);
  expect(JSON.stringify([sent, await world.cwJson('policy list')])).not.toContain('typed-in-the-clear');
});

test("an approval is for one header's value, and a restored vault goes on sending it", async () => {
  const world = await hardened(await startWorld());
  const { terminal } = world;
  const keys = [];
  const port = await world.listen(
    createServer((request, response) => (keys.push(request.headers['x-team']), response.end('{}'))),
  );
  const start = (key) => `cw audit export http://127.0.0.1:${port} --header 'X-Team: ${key}'`;
  const harness = await world.enroll(world.harness());
  await terminal.ok(`cw approve ${requestIdIn(await harness.sh(start('approved')))}`);
  expectRefusal(await harness.sh(start('another')), 'CW_NO_GATE');
  await harness.ok(start('approved'));

  await terminal.ok('cw backup ~/vault.backup --stdin && cw agent stop', { input: PASSPHRASE });
  rmSync(world.paths.root, { recursive: true });
  await world.newHome('.cmdwarden');
  keys.length = 0;
  await terminal.ok('cw restore ~/vault.backup --stdin && cw audit export', { input: PASSPHRASE });
  expect(new Set(keys)).toEqual(new Set(['approved']));
});
