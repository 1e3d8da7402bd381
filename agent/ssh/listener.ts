import { existsSync, readdirSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { placeRunLink, removeRunLink } from '../../src/home/run-link';
import type { Agent } from '../agent';

/** Starts the name of a folder of control sockets. */
export const SHARED_PREFIX = 'ssh-';

let server: Server | undefined;

/** Listens as the ssh agent while ssh is hardened. The socket is there when this returns. */
export function syncSshSocket(agent: Agent): void {
  const { root, sshSocket } = agent.paths;
  const isWanted = agent.store.policy.pins.ssh !== undefined;
  if (isWanted ? server?.listening && existsSync(sshSocket) : !server) return;
  server?.close();
  server = undefined;
  if (!isWanted) return removeRunLink(agent.paths);
  placeRunLink(agent.paths);
  // This process holds the home's lock, so a socket that is there is an earlier agent's.
  rmSync(sshSocket, { force: true });
  server = createServer((socket) => {
    socket.on('error', () => undefined);
    import('./connection').then(({ serveSsh }) => serveSsh(agent, socket)).catch(() => socket.destroy());
  });
  server.on('error', console.error).listen(sshSocket);
  const live = agent.gate.grants.list().map(({ id }) => id);
  if (readdirSync(root).some((name) => name.startsWith(SHARED_PREFIX)))
    import('./shared-connections').then(({ endConnections }) => endConnections(agent, live)).catch(console.error);
}
