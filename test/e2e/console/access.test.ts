import { existsSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { holdsSecret, PASSPHRASE, waitFor, type World, type WorldLauncher, worlds } from '../../rig';
import { Client, http } from './support';

const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;

beforeAll(async () => {
  world = await startWorld();
  world.login();
  await world.harden();
  harness = await world.enroll(world.harness());
});

test('the console is served only while it is in use', async () => {
  const client = await Client.signedIn(world);
  expect((await client.post('events', {})).vault).toBe('unlocked');
  await waitFor('the console to close', () => !existsSync(`${world.paths.run}/console.json`));
  expect(await http(world.terminal, client.origin)).toEqual({ failed: 'ECONNREFUSED' });
});

test('only an enrolled terminal gets the link', async () => {
  const commands = [
    harness.sh('cw vault --no-open'),
    harness.sh('cw vault --from-menu'),
    world.launcher('stranger').sh('cw vault --no-open'),
  ];
  for (const refused of await Promise.all(commands)) {
    expect(refused).toMatchObject({ status: 77, stdout: '', stderr: expect.stringContaining('CW_POLICY') });
  }
});

test('a link works once', async () => {
  const client = await Client.withLink(world);
  expect((await client.redeem()).result.key).toMatch(/^[\w-]{43}$/);
  expect(await client.redeem()).toMatchObject({ status: 401, error: { code: 'CW_LINK' } });
  expect(await client.call('policy.list')).toMatchObject({ status: 401 });
});

test('the link and the session are useless to a harness that has read them', async () => {
  const client = await Client.withLink(world);
  const refused = { status: 403, error: { code: 'CW_POLICY' } };
  expect(await client.redeem({ from: harness })).toMatchObject(refused);
  client.key = (await client.redeem()).result.key;
  const raise = { key: harness.key, tool: '*', level: 'full' };
  for (const family of [4, undefined])
    expect(await client.call('policy.set', raise, { from: harness, family })).toMatchObject(refused);
  expect(await client.post('events', {}, { from: harness })).toMatchObject(refused);
  expect((await client.call('policy.list', {}, { family: 4 })).result.launchers[harness.key].levels).toEqual({});
  const [row] = await world.cwJson('audit --limit 1');
  expect(row).toMatchObject({ launcher: harness.key, args: ['vault'], decision: 'deny' });
});

describe('with a session', () => {
  let client: Client;
  beforeAll(async () => {
    // An unused link keeps the server up between these tests.
    await Client.withLink(world);
    client = await Client.signedIn(world);
  });

  test('another Host or Origin is refused', async () => {
    const { port } = new URL(client.origin);
    for (const headers of [{ host: `rebound.example:${port}` }, { origin: 'http://localhost:1' }, { origin: 'null' }]) {
      expect((await client.call('policy.list', {}, { headers })).status).toBe(403);
      expect((await http(world.terminal, client.origin, { headers })).status).toBe(403);
    }
    const headers = { authorization: `Bearer ${client.key}` };
    expect((await http(world.terminal, `${client.origin}/api/events`, { method: 'POST', headers })).status).toBe(403);
  });

  test('the page allows only its own scripts, forbids framing, and serves no other file', async () => {
    const { status, headers } = await http(world.terminal, client.origin);
    expect(status).toBe(200);
    expect(headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    expect(headers['x-frame-options']).toBe('DENY');
    for (const path of ['/agent.mjs', '/../../vault.json', '/page.js/../build.json'])
      expect((await http(world.terminal, client.origin, { path })).status).toBe(404);
  });

  test("the page cannot ask for a secret's value", async () => {
    const value = 'fake-value-0123456789';
    const saved = await client.call('secrets.save', { secrets: [{ name: 'API_KEY', value }] });
    const bound = await client.call('secrets.bind', { name: 'API_KEY', hosts: ['API.example.com'] });
    const listed = await client.call('page.secrets');
    expect(listed.result).toMatchObject([{ name: 'API_KEY', hosts: ['api.example.com'] }]);
    expect(holdsSecret(JSON.stringify([saved, bound, listed]), value)).toBe(false);
    expect((await client.call('secrets.read', { name: 'API_KEY' })).error.code).toBe('CW_PROTOCOL');
    expect((await client.call('run', { tool: 'gh', args: ['auth', 'token'] })).error.code).toBe('CW_PROTOCOL');
  });

  test('a request that is malformed or too large is refused', async () => {
    expect(await client.post('call', '{')).toMatchObject({ status: 400 });
    expect(await client.post('call', ' '.repeat(1024 * 1024 + 1))).toMatchObject({ status: 413 });
    expect((await client.call('policy.set', { key: 1 })).error.code).toBe('CW_PROTOCOL');
    expect((await client.call('page.audit', {})).error.code).toBe('CW_PROTOCOL');
  });

  test('the log comes in pages, and the chart counts each row', async () => {
    const all = await world.cwJson('audit --limit 1000');
    const { result: older } = await client.call('page.audit', { limit: 2, before: all[1].seq });
    expect(older).toEqual(all.slice(2, 4));
    const { result: buckets } = await client.call('page.usage', { since: new Date(0).toISOString() });
    const total = (name) => buckets.reduce((sum, bucket) => sum + bucket[name], 0);
    expect(total('denied')).toBe(all.filter(({ decision }) => decision === 'deny').length);
    expect(total('allowed') + total('asked') + total('denied')).toBe(all.length);
  });

  test('a session outlives a restart of the agent', async () => {
    await world.terminal.ok('cw agent stop && cw agent start');
    await waitFor('the next agent', async () => (await client.post('events', {})).error?.code === 'CW_LOCKED');
    await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
    expect((await client.post('events', {})).vault).toBe('unlocked');
  });
});
