import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { attempt, CwError } from '../../diagnostics/error';
import type { HomePaths } from '../../home/paths';
import type { Listener } from '../types';
import { pipeRules } from './access';
import { ownUser, system } from './addon';
import { protectHome } from './home-access';
import { startOf } from './processes';

/** Long enough for an agent that is winding up. */
const LOCK_PATIENCE_MS = 3000;
/** For a caller that has just opened the pipe to be counted. */
const ARRIVAL_MS = 100;

const peers = new WeakMap<Socket, { fd: number; pid?: number; start?: number }>();
let admitted: string[] | undefined;
let isListening = false;

/** In the place of a socket, the home has a file with the pipe's name. That is new each time, so none can lie in wait. */
export function listen(paths: HomePaths, serve: (socket: Socket) => void): Listener {
  if (!system().holdLock(join(paths.run, 'agent.lock'), LOCK_PATIENCE_MS)) process.exit(0);
  const rules = pipeRules(ownUser(), admitted ?? []);
  const name = system().servePipe(randomBytes(16).toString('hex'), rules, ({ fd, pid }) => {
    const socket = new Socket({ fd, readable: true, writable: true });
    peers.set(socket, { fd, pid, start: pid && startOf(pid) });
    serve(socket);
  });
  // In place, so that the file keeps its rules for a sandbox account that waits on it.
  writeFileSync(paths.socket, name);
  isListening = true;
  protectHome(paths, admitted);
  // Clients wait while the file is empty: see `open_agents_pipe`.
  const announce = (text: string): void =>
    void (existsSync(paths.socket) && attempt(() => writeFileSync(paths.socket, text)));
  return {
    async holdCallers() {
      announce('');
      await pause(ARRIVAL_MS);
      return () => announce(name);
    },
    close: () => undefined,
  };
}

export function admit(paths: HomePaths, sids: string[]): void {
  const isChanged = `${sids}` !== `${admitted ?? []}`;
  admitted = sids;
  if (!isListening) return;
  if (isChanged) system().setPipeRules(pipeRules(ownUser(), sids));
  protectHome(paths, sids);
}

export function connect(paths: HomePaths): Promise<Socket> {
  const fd = system().openPipe(paths.root);
  return typeof fd === 'number'
    ? Promise.resolve(new Socket({ fd, readable: true, writable: true }))
    : Promise.reject(Object.assign(new Error("the agent's pipe does not open"), { code: fd }));
}

export const socketPeer = (socket: Socket): number | undefined => peers.get(socket)?.pid;

export function otherAccountOf(socket: Socket): string | undefined {
  const { fd = -1, pid = 0, start } = peers.get(socket) ?? {};
  // A client can hand its pipe to a child and end, and Windows soon gives its pid to another process.
  if (socket.destroyed || start === undefined || startOf(pid) !== start)
    throw new CwError('CW_RUN_ENDED', 'the calling process has ended');
  const user = attempt(() => system().pipeUser(fd));
  if (!user) throw new CwError('CW_SANDBOXED', 'the agent cannot see which account this process has');
  return user === ownUser() ? undefined : user;
}

function loopbackClient({ remoteAddress, remotePort = 0, localPort = 0 }: Socket): number | undefined {
  if (remoteAddress !== '127.0.0.1' && remoteAddress !== '::1') return undefined;
  return system().loopbackClient(remotePort, localPort, remoteAddress === '::1') ?? undefined;
}

const isOwn = (pid: number | undefined): boolean => pid !== undefined && system().processUser(pid) === ownUser();

export const isOwnLoopback = (socket: Socket): boolean => isOwn(loopbackClient(socket));

/** Another account's token cannot be read, so there the candidates alone decide. */
export function loopbackPeer(socket: Socket, candidates: Iterable<number>, account?: string): number | undefined {
  const client = loopbackClient(socket);
  if (account || isOwn(client)) for (const pid of candidates) if (pid === client) return pid;
  return undefined;
}
