// The loopback proxy of sealed runs other than gh's and git's. Its password is the run's placeholder.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import { attempt, CwError } from '../../src/diagnostics/error';
import type { Ancestor } from '../../src/launcher/choose';
import { platform } from '../../src/platform';
import type { Agent } from '../agent';
import { basicLogin } from '../broker/credentials';
import { httpServer, runEnded } from '../broker/exchange';
import { hostnameOf } from '../broker/route';
import { isPartOf, type Run } from '../runs/runs';
import { type Arrival, pass, passUpgrade } from './pass';
import { routeOf } from './send';

/** Anyone on this machine can connect, so a connection gets this long to show its run. */
const INTRODUCTION_MS = 10_000;
const VERSION_MANAGER = /^(volta(-shim)?|mise|asdf|proto(-shim)?|corepack)$/;

interface Client {
  placeholder: string;
  pid: number;
  byTool: boolean;
  /** Set inside a tunnel. */
  origin?: URL;
}

let port: Promise<number> | undefined;

export function channelPort(agent: Agent): Promise<number> {
  return (port ??= listen(agent));
}

/** The programs that stand between the start of a chain and its run's shim, less those that only start another. */
export function programsBetween(run: Run, chain: Ancestor[]): Ancestor[] {
  const between = chain.slice(1, 1 + chain.findIndex(({ pid }) => pid === run.process.pid));
  return between.filter(
    ({ program }) => !['shell', 'wrapper'].includes(program.role) && !VERSION_MANAGER.test(program.name),
  );
}

/** A placeholder can be read from a process's environment, so it counts only from a process of its own run. */
function introduce(agent: Agent, { headers, socket }: IncomingMessage): Client | undefined {
  const placeholder = basicLogin(headers['proxy-authorization'])?.password ?? '';
  const run = agent.runs.holding(placeholder);
  const pid = run && platform.loopbackPeer(socket, platform.tree(run.process.pid));
  const caller = pid ? attempt(() => agent.launchers.identify(pid)) : undefined;
  if (!run || !caller || !isPartOf(run, caller)) return undefined;
  socket.setTimeout(0);
  return { placeholder, pid: caller.chain[0].pid, byTool: programsBetween(run, caller.chain).length === 0 };
}

async function listen(agent: Agent): Promise<number> {
  const clients = new WeakMap<Socket, Client>();

  function arrivalOf(incoming: IncomingMessage): Arrival {
    const { socket, url = '' } = incoming;
    const client = clients.get(socket) ?? introduce(agent, incoming);
    const run = agent.runs.holding(client?.placeholder);
    if (!client || !run?.service) throw runEnded();
    clients.set(socket, client);
    const [, plainOrigin = '', plainPath = ''] = /^(https?:\/\/[^/@]+)(\/.*)$/.exec(url) ?? [];
    const origin = client.origin ?? attempt(() => new URL(plainOrigin));
    const path = client.origin ? url : plainPath;
    if (!origin || !path.startsWith('/')) throw new CwError('CW_PROTOCOL', 'the request names no plain host and path');
    return { run, service: run.service, pid: client.pid, byTool: client.byTool, origin, path, incoming };
  }

  async function connect(incoming: IncomingMessage, socket: Socket): Promise<void> {
    const client = introduce(agent, incoming);
    const run = agent.runs.holding(client?.placeholder);
    if (!client || !run?.service) throw runEnded();
    const origin = new URL(`https://${incoming.url}`);
    const established = (): boolean => socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    if (!run.service.opens(origin)) {
      const upstream = await agent.broker.upstream.tunnel(
        origin,
        routeOf({ run, service: run.service, origin }, false),
      );
      established();
      return pipeline(socket, upstream, socket);
    }
    const secureContext = await agent.broker.authority.contextFor(hostnameOf(origin), false);
    established();
    const opened = new TLSSocket(socket, { isServer: true, secureContext });
    clients.set(opened, { ...client, origin });
    server.emit('connection', opened);
  }

  const takeOver =
    (handle: (incoming: IncomingMessage, socket: Socket, head: Buffer) => Promise<void>) =>
    (incoming: IncomingMessage, socket: Socket, head: Buffer): void => {
      socket.on('error', () => undefined).on('timeout', () => socket.destroy());
      handle(incoming, socket, head).catch(() => socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
    };
  const server = httpServer(async (incoming, response) => pass(arrivalOf(incoming), response));
  server.on('connect', takeOver(connect));
  server.on(
    'upgrade',
    takeOver(async (incoming, socket, head) => passUpgrade(arrivalOf(incoming), socket, head)),
  );
  const accept = (socket: Socket): boolean => server.emit('connection', socket.setTimeout(INTRODUCTION_MS));
  const listener = createServer({ noDelay: true }, accept).listen(0, '127.0.0.1').unref();
  await once(listener, 'listening');
  return (listener.address() as AddressInfo).port;
}
