// What Linux and macOS do alike.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import type { HomePaths } from '../home/paths';
import type { Listener } from './types';

/** Handed down by the runner, or by the agent that this one replaces. */
export const LISTENER_FD = 3;
export const LOCK_FD = 4;

export function listen(_paths: HomePaths, serve: (socket: Socket) => void): Listener {
  return createServer({ allowHalfOpen: true }, serve).listen({ fd: LISTENER_FD, backlog: 1024 });
}

export async function connectTo(address: string): Promise<Socket> {
  const socket = connect(address);
  await once(socket, 'connect');
  return socket;
}

/** Node has no public way to a socket's descriptor. */
export function descriptorOf(socket: Socket): number | undefined {
  return (socket as unknown as { _handle: { fd: number } | null })._handle?.fd;
}

/** Without a listener, SIGUSR1 opens Node's inspector to anyone on this machine. */
export function keepInspectorShut(): void {
  process.on('SIGUSR1', () => undefined);
}
