import { randomBytes } from 'node:crypto';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { writeDurably } from '../../home/files';
import type { HomePaths } from '../../home/paths';
import type { Listener } from '../types';
import { system } from './addon';

/** Long enough for an agent that is winding up. */
const LOCK_PATIENCE_MS = 3000;

const peers = new WeakMap<Socket, number | undefined>();

/** In the place of a socket, the home has a file with the pipe's name. That is new each time, so none can lie in wait. */
export function listen(paths: HomePaths, serve: (socket: Socket) => void): Listener {
  if (!system().holdLock(join(paths.run, 'agent.lock'), LOCK_PATIENCE_MS)) process.exit(0);
  const name = system().servePipe(randomBytes(16).toString('hex'), ({ fd, pid }) => {
    const socket = new Socket({ fd, readable: true, writable: true });
    peers.set(socket, pid);
    serve(socket);
  });
  writeDurably(paths.socket, name);
  // A successor cannot take the pipe over, so it stays open while this agent serves its last callers.
  return { close: () => undefined };
}

export function connect(paths: HomePaths): Promise<Socket> {
  const fd = system().openPipe(paths.socket);
  return typeof fd === 'number'
    ? Promise.resolve(new Socket({ fd, readable: true, writable: true }))
    : Promise.reject(Object.assign(new Error("the agent's pipe does not open"), { code: fd }));
}

export const socketPeer = (socket: Socket): number | undefined => peers.get(socket);

function ownClient({ remoteAddress, remotePort = 0, localPort = 0 }: Socket): number | undefined {
  if (remoteAddress !== '127.0.0.1' && remoteAddress !== '::1') return undefined;
  return system().loopbackClient(remotePort, localPort, remoteAddress === '::1') ?? undefined;
}

export const isOwnLoopback = (socket: Socket): boolean => ownClient(socket) !== undefined;

export function loopbackPeer(socket: Socket, candidates: Iterable<number>): number | undefined {
  const client = ownClient(socket);
  if (client) for (const pid of candidates) if (pid === client) return pid;
  return undefined;
}
