import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { join } from 'node:path';
import type { World } from '../../rig';

/** Servers that a harness might set up, and the Authorization headers that they get. */
export async function startListeners(world: World) {
  const heard: string[] = [];
  const record = (request, response) => {
    const { authorization, 'x-quiet': quiet } = request.headers;
    if (!quiet) heard.push(authorization ?? '');
    response.writeHead(authorization ? 404 : 401, { 'www-authenticate': 'Basic realm="tap"' }).end();
  };
  const { key, cert } = await world.network.authority.issue(['github.com', 'api.github.com', 'elsewhere.example.com']);
  const secure = createSecureServer({ key, cert, allowHTTP1: true }, record);
  const tap = createServer(record).on('connect', (_, socket) => {
    socket.on('error', () => undefined).write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  world.network.map('elsewhere.example.com:443', secure);
  world.network.map('plain.example.com:80', createServer(record));
  const SOCKET = join(world.root, 'listener.sock');
  await once(createServer(record).listen(SOCKET).unref(), 'listening');
  chmodSync(SOCKET, 0o777);
  const TAP = `http://127.0.0.1:${await world.listen(tap)}`;
  return { heard, env: { TAP, TAP_CA: world.caFile, SOCKET, ELSEWHERE: 'elsewhere.example.com' } };
}
