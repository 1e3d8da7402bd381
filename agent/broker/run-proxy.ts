// What the loopback proxies of sealed runs share: git's, and that of the other tools. The password is the run's placeholder.
import { once } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { attempt, CwError } from '../../src/diagnostics/error';
import { platform } from '../../src/platform';
import type { Agent } from '../agent';
import type { Caller } from '../identity/launchers';
import { isPartOf, type Run } from '../runs/runs';
import { basicLogin } from './headers';

/** Anyone on this machine can connect, so a connection gets this long to show its run. */
const INTRODUCTION_MS = 10_000;

export interface Introduction {
  user: string;
  placeholder: string;
  run: Run;
  caller: Caller;
}

/** Returns the port. */
export async function listenForRuns(server: Server): Promise<number> {
  const accept = (socket: Socket): boolean => server.emit('connection', socket.setTimeout(INTRODUCTION_MS));
  const listener = createServer({ noDelay: true }, accept).listen(0, '127.0.0.1').unref();
  await once(listener, 'listening');
  return (listener.address() as AddressInfo).port;
}

/** A placeholder can be read from a process's environment, so it counts only from a process of its own run. */
export function introductionOf(agent: Agent, { headers, socket }: IncomingMessage): Introduction | undefined {
  const { user = '', password: placeholder = '' } = basicLogin(headers['proxy-authorization']) ?? {};
  const run = agent.runs.holding(placeholder);
  const pid = run && platform.loopbackPeer(socket, platform.tree(run.process.pid), run.request.call.account);
  const caller = pid ? attempt(() => agent.launchers.identify(pid)) : undefined;
  if (!run || !caller || !isPartOf(run, caller)) return undefined;
  socket.setTimeout(0);
  return { user, placeholder, run, caller };
}

/** Where a request goes: to the origin of the tunnel that it came through, or else to the one that it names. */
export function addressOf({ url = '' }: IncomingMessage, tunnelled: URL | undefined): { origin: URL; path: string } {
  const [, named = '', rest = ''] = /^(https?:\/\/[^/@]+)(\/.*)$/.exec(url) ?? [];
  const [origin, path] = tunnelled ? [tunnelled, url] : [attempt(() => new URL(named)), rest];
  if (origin && path.startsWith('/')) return { origin, path };
  throw new CwError('CW_PROTOCOL', 'the request names no plain host and path');
}

/** For a request that takes the connection away from the HTTP server. */
export function takeOver(
  server: Server,
  event: 'connect' | 'upgrade',
  handle: (incoming: IncomingMessage, socket: Socket, head: Buffer) => Promise<void>,
): void {
  server.on(event, (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on('error', () => undefined).on('timeout', () => socket.destroy());
    handle(incoming, socket, head).catch(() => socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
  });
}
