import { openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { attempt } from '../../diagnostics/error';
import { system } from './addon';
import { holdsSocket } from './processes';

export const MAX_SOCKET_PATH_BYTES = 107;

/** An address for this process to reach a socket by, however long its path. */
export function socketAddress(path: string): string {
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return path;
  const folder = attempt(() => openSync(dirname(path), 'r'));
  // With no such folder there is no socket either, and connecting says so.
  return `/proc/self/fd/${folder ?? 'none'}/${basename(path)}`;
}

export function socketPeer(socket: Socket): number | undefined {
  // Node has no public way to a socket's descriptor.
  const fd = (socket as unknown as { _handle: { fd: number } | null })._handle?.fd;
  const peer = fd === undefined ? null : system().socketPeer(fd);
  return peer && peer.pid > 0 && peer.uid === process.getuid?.() ? peer.pid : undefined;
}

export function loopbackPeer(socket: Socket, candidates: Iterable<number>): number | undefined {
  const inode = system().loopbackClientInode(
    socket.remotePort ?? 0,
    socket.localPort ?? 0,
    socket.localAddress === '::1',
  );
  if (!inode) return undefined;
  for (const pid of candidates) if (holdsSocket(pid, inode)) return pid;
  return undefined;
}
