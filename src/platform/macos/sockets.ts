import type { Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { attempt } from '../../diagnostics/error';
import type { HomePaths } from '../../home/paths';
import { connectTo, descriptorOf } from '../unix';
import { allProcesses } from './processes';
import { peerToken, socketsOf, uniqueIds } from './records';

export const MAX_SOCKET_PATH_BYTES = 103;

/** A path that is too long for an address is reached from its folder. Node connects before `connectTo` returns. */
export async function connect({ socket }: HomePaths): Promise<Socket> {
  if (Buffer.byteLength(socket) <= MAX_SOCKET_PATH_BYTES) return connectTo(socket);
  const before = attempt(() => process.cwd());
  process.chdir(dirname(socket));
  const connected = connectTo(`./${basename(socket)}`);
  process.chdir(before ?? '/');
  return connected;
}

/** The token's version tells the peer from a later program with the same pid. */
export function socketPeer(socket: Socket): number | undefined {
  const fd = descriptorOf(socket);
  const token = fd === undefined ? undefined : peerToken(fd);
  if (!token || token.uid !== process.getuid?.()) return undefined;
  return uniqueIds(token.pid)?.version === token.version ? token.pid : undefined;
}

export function loopbackPeer(socket: Socket, candidates: Iterable<number>): number | undefined {
  const { remoteAddress, remotePort, localPort } = socket;
  if (remoteAddress !== '127.0.0.1' && remoteAddress !== '::1') return undefined;
  for (const pid of candidates) {
    const holdsIt = socketsOf(pid).some(
      ({ isIpv4, near, far }) =>
        isIpv4 === (remoteAddress !== '::1') &&
        near?.isLoopback &&
        far?.isLoopback &&
        near.port === remotePort &&
        far.port === localPort,
    );
    if (holdsIt) return pid;
  }
  return undefined;
}

/** macOS shows the sockets of this user's processes alone. */
export const isOwnLoopback = (socket: Socket): boolean => loopbackPeer(socket, allProcesses()) !== undefined;
