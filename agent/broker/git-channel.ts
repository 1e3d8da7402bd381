import type { IncomingMessage, Server } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Agent } from '../agent';
import type { Run } from '../runs/runs';
import { ESTABLISHED, httpServer, runEnded } from './exchange';
import { forward } from './forward';
import { hostnameOf } from './route';
import { addressOf, introductionOf, takeOver } from './run-proxy';
import { splice } from './splice';

/** The proxy's user name says whether the broker opens the traffic or only passes it on. */
export const PROXY_USERS = { opened: 'cw', relayed: 'relay' } as const;
/** For a host with no login, git is not told the proxy's method, and waits to be asked for the password. */
const CHALLENGE = [
  'HTTP/1.1 407 Proxy Authentication Required',
  'Proxy-Authenticate: Basic realm="CmdWarden"',
  'Connection: close',
  'Content-Length: 0\r\n\r\n',
].join('\r\n');

interface Client {
  placeholder: string;
  pid: number;
  relayed: boolean;
  /** Set inside a tunnel. */
  origin?: URL;
}

/** An HTTP proxy for git and git-lfs. The password is the run's placeholder. */
export function gitChannel(agent: Agent): Server {
  const clients = new WeakMap<Socket, Client>();
  const runOf = (client?: Client): Run | undefined => agent.runs.holding(client?.placeholder);

  const server = httpServer(async (incoming, response) => {
    const { socket } = incoming;
    if (!(socket instanceof TLSSocket) && !clients.has(socket) && !incoming.headers['proxy-authorization'])
      return void socket.end(CHALLENGE);
    const client = clients.get(socket) ?? introduce(agent, incoming);
    const run = runOf(client);
    if (!client || !run) throw runEnded();
    clients.set(socket, client);
    const { origin, path } = addressOf(incoming, client.origin);
    const channel = client.relayed ? 'relay' : 'git';
    await forward({ agent, run, channel, pid: client.pid, origin, path, incoming, response });
  });

  async function connect(incoming: IncomingMessage, socket: Socket): Promise<void> {
    if (!incoming.headers['proxy-authorization']) return void socket.end(CHALLENGE);
    const client = introduce(agent, incoming);
    const run = runOf(client);
    const origin = new URL(`https://${incoming.url}`);
    const established = (): boolean => socket.write(ESTABLISHED);
    if (run && client?.relayed) {
      const upstream = await agent.broker.upstream.tunnel(origin, agent.broker.callersRoute(run, origin));
      established();
      return splice(socket, upstream);
    }
    // A stale placeholder still gets a tunnel, since git shows the reason for a refusal only from inside one.
    const hasLogin = agent.store.vault.logins().some(({ host }) => host === origin.host);
    if (!run && !hasLogin) throw runEnded();
    const secureContext = await agent.broker.authority.contextFor(hostnameOf(origin), hasLogin);
    established();
    const opened = new TLSSocket(socket, { isServer: true, secureContext });
    if (client) clients.set(opened, { ...client, origin });
    server.emit('connection', opened);
  }

  takeOver(server, 'connect', connect);
  return server;
}

function introduce(agent: Agent, incoming: IncomingMessage): Client | undefined {
  const shown = introductionOf(agent, incoming);
  return (
    shown && {
      placeholder: shown.placeholder,
      pid: shown.caller.chain[0].pid,
      relayed: shown.user === PROXY_USERS.relayed,
    }
  );
}
