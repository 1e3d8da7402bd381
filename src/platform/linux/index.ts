import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import type { Platform } from '../types';
import { system } from './addon';
import { keyring } from './keyring';
import { image, status, tree } from './processes';
import { loopbackPeer, socketPeer } from './sockets';

export const linux: Platform = {
  status,
  image,
  tree,
  socketPeer,
  loopbackPeer,
  keyring,
  markOf: (pid) => system().lockLimit(pid) ?? Infinity,
  setMark: (pid, mark) => void system().setLockLimit(pid, mark),
  forbidInspection() {
    // Without a listener, SIGUSR1 opens Node's inspector to anyone on this machine.
    process.on('SIGUSR1', () => undefined);
    system().forbidInspection();
  },
  volatileFolder: () => (existsSync('/dev/shm') ? '/dev/shm' : tmpdir()),
  trustedPath: '/usr/local/bin:/usr/bin:/bin',
};
