import { tmpdir } from 'node:os';
import { CwError } from '../../diagnostics/error';
import type { Platform } from '../types';
import { unix } from '../unix';
import { keychainFor } from './keychain';
import { markOf, setMark } from './marks';
import { allProcesses, image, status, tree } from './processes';
import { connect, isOwnLoopback, loopbackPeer, MAX_SOCKET_PATH_BYTES, socketPeer } from './sockets';

function noMachineSeal(): Promise<never> {
  const fix = 'Use the keyring slot: the Keychain opens the vault once you have logged in.';
  return Promise.reject(new CwError('CW_KEYRING', 'macOS has no systemd credentials', fix));
}

export const macos: Platform = {
  ...unix,
  status,
  image,
  tree,
  allProcesses,
  connect,
  socketPeer,
  loopbackPeer,
  isOwnLoopback,
  markOf,
  setMark,
  keyring: keychainFor,
  machineSeal: { seal: noMachineSeal, open: noMachineSeal },
  // A priority is the whole process's here, and the agent's must stay.
  lowerThreadPriority: () => undefined,
  volatileFolder: tmpdir,
  authorityBundles: ['/etc/ssl/cert.pem'],
  maxSocketPathBytes: MAX_SOCKET_PATH_BYTES,
  // Not /usr/local/bin, which Homebrew gives to the user.
  trustedPath: '/usr/bin:/bin:/usr/sbin:/sbin',
  protection: {
    sealed:
      'gh, git, npm, aws, kubectl and az runs hold a placeholder; docker runs hold the password (the macOS code was compiled, but never run on a Mac)',
    mark: 'a note in the agent, which holds for its descendants and process group; an orphan is never the terminal that it left, but the note does not hold against `open`, launchctl or a terminal that an orphan starts',
  },
};
