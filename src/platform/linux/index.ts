import { existsSync } from 'node:fs';
import { constants, setPriority, tmpdir } from 'node:os';
import type { Platform } from '../types';
import { unix } from '../unix';
import { system } from './addon';
import { keyring } from './keyring';
import { allProcesses, image, status, tree } from './processes';
import { connect, isOwnLoopback, loopbackPeer, MAX_SOCKET_PATH_BYTES, socketPeer } from './sockets';
import { systemdCredentials } from './systemd-credentials';

const TRUSTED_PATH = '/usr/local/bin:/usr/bin:/bin';

export const linux: Platform = {
  ...unix,
  status,
  image,
  tree,
  allProcesses,
  connect,
  socketPeer,
  loopbackPeer,
  isOwnLoopback,
  keyring,
  markOf: (pid) => system().lockLimit(pid) ?? Infinity,
  setMark: (pid, mark) => void system().setLockLimit(pid, mark),
  // On Linux each thread has a priority of its own.
  lowerThreadPriority: () => setPriority(constants.priority.PRIORITY_LOW),
  volatileFolder: () => (existsSync('/dev/shm') ? '/dev/shm' : tmpdir()),
  authorityBundles: [
    '/etc/ssl/certs/ca-certificates.crt',
    '/etc/pki/tls/certs/ca-bundle.crt',
    '/etc/ssl/ca-bundle.pem',
    '/etc/ssl/cert.pem',
  ],
  maxSocketPathBytes: MAX_SOCKET_PATH_BYTES,
  trustedPath: TRUSTED_PATH,
  machineSeal: systemdCredentials(TRUSTED_PATH),
  protection: {
    sealed: 'gh, git, npm, aws, kubectl and az runs hold a placeholder; docker runs hold the password',
    mark: 'a resource limit, which holds through setsid, double forks and a cleared environment, but not through cron or systemd-run',
  },
};
