import { openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { attempt } from '../../diagnostics/error';
import type { HomePaths } from '../../home/paths';
import { connectTo, descriptorOf } from '../unix';
import { system } from './addon';
import { holdsSocket } from './processes';

export const MAX_SOCKET_PATH_BYTES = 107;

/** An address for this process to reach a socket by, however long its path. */
function socketAddress(path: string): string {
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return path;
  const folder = attempt(() => openSync(dirname(path), 'r'));
  // With no such folder there is no socket either, and connecting says so.
  return `/proc/self/fd/${folder ?? 'none'}/${basename(path)}`;
}

export const connect = (paths: HomePaths): Promise<Socket> => connectTo(socketAddress(paths.socket));

export function socketPeer(socket: Socket): number | undefined {
  const fd = descriptorOf(socket);
  const peer = fd === undefined ? null : system().socketPeer(fd);
  return peer && peer.pid > 0 && peer.uid === process.getuid?.() ? peer.pid : undefined;
}

/** The inode of the client's end, if that is this user's. */
function ownClient({ remoteAddress, remotePort = 0, localPort = 0 }: Socket): number | undefined {
  // From another loopback address, the same port would name somebody else's connection.
  if (remoteAddress !== '127.0.0.1' && remoteAddress !== '::1') return undefined;
  const client = system().loopbackClient(remotePort, localPort, remoteAddress === '::1');
  return client?.inode && client.uid === process.getuid?.() ? client.inode : undefined;
}

export const isOwnLoopback = (socket: Socket): boolean => ownClient(socket) !== undefined;

export function loopbackPeer(socket: Socket, candidates: Iterable<number>): number | undefined {
  const inode = ownClient(socket);
  if (!inode) return undefined;
  for (const pid of candidates) if (holdsSocket(pid, inode)) return pid;
  return undefined;
}
