import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { exchange, openSocket } from '../../src/cli/connection';
import { homePaths } from '../../src/home/paths';

const paths = homePaths(mkdtempSync(join(tmpdir(), 'cw-connection-')));
mkdirSync(paths.run);
afterAll(() => rmSync(paths.root, { recursive: true }));

async function askServerThatSends(reply, request = {}) {
  const server = createServer((socket) => socket.once('data', () => socket.end(reply))).listen(paths.socket);
  await once(server, 'listening');
  try {
    return await exchange(await openSocket(paths), { method: 'status', params: {}, ...request });
  } finally {
    await once(server.close(), 'close');
  }
}

test('no socket means no agent', async () => {
  expect(await openSocket(paths)).toBeUndefined();
});

test('events come before the result', async () => {
  const events = [];
  const onEvent = (event) => events.push(event);
  const outcome = await askServerThatSends('{"notice":"wait"}\n{"result":1,"build":"b"}\n', { onEvent });
  expect([...events, outcome]).toEqual([{ notice: 'wait' }, { result: 1, build: 'b' }]);
});

test.each([
  ['goes away', '', 'CW_NO_AGENT'],
  ['goes away after a notice', '{"notice":"wait"}\n', 'CW_NO_AGENT'],
  ['sends nonsense', 'null\n', 'CW_PROTOCOL'],
])('an agent that %s gives a coded error', async (_name, reply, code) => {
  await expect(askServerThatSends(reply)).rejects.toMatchObject({ code });
});

test('an oversized request is refused before it is sent', async () => {
  await expect(askServerThatSends('', { params: 'x'.repeat(2 ** 23) })).rejects.toMatchObject({ code: 'CW_LIMIT' });
});
