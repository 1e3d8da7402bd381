// What Linux and macOS do alike.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { loadAddon } from './addon';
import type { Platform } from './types';
import { changeVariables } from './variables';

/** Handed down by the runner, or by the agent that this one replaces. */
const LISTENER_FD = 3;
const LOCK_FD = 4;

/** `rust-runner/system` has these on both. */
interface UnixCalls {
  forbidInspection(): void;
  replaceProcess(argv: string[]): string;
}

export const unix = {
  environment: (given) => given,
  comparablePath: (path) => path,
  listen: (_paths, serve) => createServer({ allowHalfOpen: true }, serve).listen({ fd: LISTENER_FD, backlog: 1024 }),
  handedDown: [LISTENER_FD, LOCK_FD],
  replaceProcess(argv, changes) {
    changeVariables(process.env, changes);
    return (loadAddon() as UnixCalls).replaceProcess(argv);
  },
  forbidInspection() {
    // Without a listener, SIGUSR1 opens Node's inspector to anyone on this machine.
    process.on('SIGUSR1', () => undefined);
    (loadAddon() as UnixCalls).forbidInspection();
  },
} satisfies Partial<Platform>;

export async function connectTo(address: string): Promise<Socket> {
  const socket = connect(address);
  await once(socket, 'connect');
  return socket;
}

/** Node has no public way to a socket's descriptor. */
export function descriptorOf(socket: Socket): number | undefined {
  return (socket as unknown as { _handle: { fd: number } | null })._handle?.fd;
}
