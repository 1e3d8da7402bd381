import { once } from 'node:events';
import { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { attempt, CwError, toCwError } from '../../src/diagnostics/error';
import { platform } from '../../src/platform';
import type { Agent } from '../agent';
import { ESTABLISHED, httpServer, oneLine, refuse, statusOf } from '../broker/exchange';
import { hostnameOf, portOf, routeTo } from '../broker/route';
import { splice } from '../broker/splice';
import { unreachable } from '../broker/upstream';
import { proxyState, saveProxyState } from './address';
import { Client } from './client';
import { secretsBoundTo } from './hosts';
import { relay } from './relay';

const TLS_HANDSHAKE = 0x16;
const MAX_HEADER_BYTES = 256 * 1024;
const MAX_OPENED = 1000;
const STRANGER_MS = 2000;
const MAX_STRANGERS = 64;

/** Only a WebSocket may change the protocol. Any other offer, such as curl's of h2c, is a plain request. */
class ProxiedMessage extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    const isWebSocket = this.method === 'GET' && this.headers.upgrade?.toLowerCase() === 'websocket';
    return this.offersUpgrade && (isWebSocket || this.method === 'CONNECT');
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

/** Clients show no more of a refused CONNECT than its status line. */
function refuseConnection(socket: Socket, error: CwError): void {
  const line = oneLine(error).replace(/[^ -~]/g, '?');
  const head = [`HTTP/1.1 ${statusOf(error)} ${line}`, `X-CmdWarden-Code: ${error.code}`, 'Connection: close'];
  socket.resume().end([...head, `Content-Length: ${line.length + 1}`, '', `${line}\n`].join('\r\n'));
}

/** An HTTP proxy for any client of this user. It opens the traffic to hosts with a bound secret, and tunnels the rest. */
export function proxyChannel(agent: Agent): (socket: Socket) => void {
  /** `origin` is set inside a tunnel that was opened. */
  const connections = new WeakMap<Socket, { client: Client; origin?: URL }>();
  let strangers = 0;

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { client, origin: tunnelled } = connections.get(incoming.socket) ?? {};
    const [, named = '', path = ''] = /^(https?:\/\/[^/?@\\]+)?(.*)$/is.exec(incoming.url ?? '') ?? [];
    const origin = tunnelled ?? attempt(() => new URL(named));
    if (!client || !origin || !/^([/?]|$)/.test(path)) {
      throw new CwError('CW_USAGE', 'this is a proxy, and the request names no plain host', 'See `cw proxy env`.');
    }
    await relay({ agent, client, origin, path: path.replace(/^(?!\/)/, '/'), incoming, response });
  }

  const server = httpServer(handle, { IncomingMessage: ProxiedMessage, maxHeaderSize: MAX_HEADER_BYTES });

  async function connect({ url = '' }: IncomingMessage, socket: Socket): Promise<void> {
    const client = connections.get(socket)?.client;
    const origin = /^[^/?#@\\]+:\d+$/.test(url) && attempt(() => new URL(`https://${url}`));
    if (!client || !origin) throw new CwError('CW_USAGE', 'CONNECT takes a host and a port', 'See `cw proxy env`.');
    if (!(await isOpened(agent, origin))) return tunnel(agent, origin, socket);
    const secureContext = await agent.broker.authority.contextFor(hostnameOf(origin), true);
    socket.write(ESTABLISHED);
    await once(socket, 'readable');
    const start = socket.read() as Buffer | null;
    if (!start) return void socket.destroy();
    socket.unshift(start);
    // Browsers and Node tunnel plain HTTP too.
    const isSecure = start[0] === TLS_HANDSHAKE;
    const inner = isSecure ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
    connections.set(inner, { client, origin: isSecure ? origin : new URL(`http://${url}`) });
    server.emit('connection', inner);
    inner.resume();
  }

  server.on('connect', (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on('error', () => undefined).unshift(head);
    connect(incoming, socket).catch((error: unknown) => refuseConnection(socket, toCwError(error)));
  });

  server.on('upgrade', (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on('error', () => undefined).unshift(head);
    const response = new ServerResponse(incoming).once('finish', () => socket.resume().end());
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    handle(incoming, response).catch((error: unknown) => refuse(incoming, response, toCwError(error)));
  });

  return (socket) => {
    if (platform.isOwnLoopback(socket)) {
      connections.set(socket, { client: new Client(agent, socket) });
      return void server.emit('connection', socket);
    }
    if (socket.destroyed || strangers >= MAX_STRANGERS) return void socket.destroy();
    strangers++;
    const timer = setTimeout(() => socket.destroy(), STRANGER_MS);
    socket.once('close', () => (strangers--, clearTimeout(timer)));
    const fix = 'Each user runs `cw proxy env` for a proxy of their own.';
    socket.once('data', () => refuseConnection(socket, new CwError('CW_POLICY', "this is another user's proxy", fix)));
  };
}

/** Throws for a host that was opened before, while the vault is locked: its placeholders would be sent as they are. */
async function isOpened(agent: Agent, origin: URL): Promise<boolean> {
  const host = `${origin.hostname}:${portOf(origin)}`;
  const wasOpened = proxyState(agent.paths)?.opened.includes(host) ?? false;
  if (!agent.store.unlocked) await agent.openVault({}, wasOpened ? 'full' : 'brief');
  if (!agent.store.unlocked && !wasOpened) return false;
  const isBound = secretsBoundTo(agent.store.vault, origin).length > 0;
  const state = proxyState(agent.paths);
  if (state && isBound !== wasOpened) {
    const opened = [...state.opened.filter((other) => other !== host), ...(isBound ? [host] : [])];
    attempt(() => saveProxyState(agent.paths, { ...state, opened: opened.slice(-MAX_OPENED) }));
  }
  return isBound;
}

async function tunnel({ broker, desktop }: Agent, origin: URL, socket: Socket): Promise<void> {
  const upstream = await broker.upstream.tunnel(origin, routeTo(origin, desktop.env)).catch((error: Error) => {
    throw unreachable(origin, error);
  });
  socket.write(ESTABLISHED);
  splice(socket, upstream);
}
