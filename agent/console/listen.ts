import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { errnoOf } from '../../src/diagnostics/error';

export interface Listener {
  port: number;
  close(): void;
}

const MAX_CONNECTIONS = 256;
const MAX_TRIES = 20;

async function listen(host: string, port: number, handler: RequestListener): Promise<Server> {
  const server = createServer({ requestTimeout: 30_000, keepAliveTimeout: 60_000 }, handler).listen(port, host);
  server.maxConnections = MAX_CONNECTIONS;
  await once(server, 'listening');
  return server;
}

/** On both of localhost's addresses: a browser tries ::1 first, and would hand the link to whoever listened there. */
export async function listenOnLoopback(wanted: number, handler: RequestListener, tries = MAX_TRIES): Promise<Listener> {
  const servers = [await listen('127.0.0.1', wanted, handler)];
  const { port } = servers[0]!.address() as AddressInfo;
  const close = (): void => servers.forEach((server) => server.close().closeAllConnections());
  try {
    servers.push(await listen('::1', port, handler));
  } catch (error) {
    // Any other error means that this machine has no IPv6.
    if (errnoOf(error) !== 'EADDRINUSE') return { port, close };
    close();
    if (wanted !== 0 || tries <= 1) throw error;
    return listenOnLoopback(0, handler, tries - 1);
  }
  return { port, close };
}
