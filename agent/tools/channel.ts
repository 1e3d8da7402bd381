// The loopback proxy of sealed runs other than gh's and git's. Its password is the run's placeholder.
import type { IncomingMessage, Server } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Ancestor } from '../../src/launcher/choose';
import type { Agent } from '../agent';
import { ESTABLISHED, httpServer, runEnded } from '../broker/exchange';
import { hostnameOf } from '../broker/route';
import { addressOf, introductionOf, listenForRuns, takeOver } from '../broker/run-proxy';
import { splice } from '../broker/splice';
import type { Run } from '../runs/runs';
import { type Arrival, pass, passUpgrade } from './pass';
import { routeOf } from './send';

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
  return (port ??= listenForRuns(toolChannel(agent)));
}

/** The programs that stand between the start of a chain and its run's shim, less those that only start another. */
function programsBetween(run: Run, chain: Ancestor[]): Ancestor[] {
  const between = chain.slice(1, 1 + chain.findIndex(({ pid }) => pid === run.process.pid));
  return between.filter(
    ({ program }) => !['shell', 'wrapper'].includes(program.role) && !VERSION_MANAGER.test(program.name),
  );
}

function introduce(agent: Agent, incoming: IncomingMessage): Client | undefined {
  const { placeholder = '', run, caller } = introductionOf(agent, incoming) ?? {};
  return (
    run && caller && { placeholder, pid: caller.chain[0].pid, byTool: programsBetween(run, caller.chain).length === 0 }
  );
}

function toolChannel(agent: Agent): Server {
  const clients = new WeakMap<Socket, Client>();

  function arrivalOf(incoming: IncomingMessage): Arrival {
    const { socket } = incoming;
    const client = clients.get(socket) ?? introduce(agent, incoming);
    const run = agent.runs.holding(client?.placeholder);
    if (!client || !run?.service) throw runEnded();
    clients.set(socket, client);
    const { origin, path } = addressOf(incoming, client.origin);
    return { run, service: run.service, pid: client.pid, byTool: client.byTool, origin, path, incoming };
  }

  async function connect(incoming: IncomingMessage, socket: Socket): Promise<void> {
    const client = introduce(agent, incoming);
    const run = agent.runs.holding(client?.placeholder);
    if (!client || !run?.service) throw runEnded();
    const origin = new URL(`https://${incoming.url}`);
    if (!run.service.opens(origin)) {
      const upstream = await agent.broker.upstream.tunnel(
        origin,
        routeOf({ run, service: run.service, origin }, false),
      );
      socket.write(ESTABLISHED);
      return splice(socket, upstream);
    }
    const secureContext = await agent.broker.authority.contextFor(hostnameOf(origin), false);
    socket.write(ESTABLISHED);
    const opened = new TLSSocket(socket, { isServer: true, secureContext });
    clients.set(opened, { ...client, origin });
    server.emit('connection', opened);
  }

  const server = httpServer(async (incoming, response) => pass(arrivalOf(incoming), response));
  takeOver(server, 'connect', connect);
  takeOver(server, 'upgrade', async (incoming, socket, head) => passUpgrade(arrivalOf(incoming), socket, head));
  return server;
}
