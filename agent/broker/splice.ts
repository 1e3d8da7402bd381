import type { Socket } from 'node:net';
import type { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** Joins two connections until either ends. `filters` apply to what the server sends. */
export function splice(client: Socket, server: Socket, filters: Transform[] = []): void {
  // A late write to a server that has finished would be an error, and cut off what the client has yet to get.
  client.pipe(server).once('end', () => client.unpipe(server).resume());
  client.once('close', () => server.destroy());
  pipeline([server, ...filters, client]).catch(() => undefined);
}
