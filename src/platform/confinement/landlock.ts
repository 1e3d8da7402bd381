import { join } from 'node:path';
import { aliasesIn } from './aliases';
import { entriesOf, isWithin, stepToward } from './paths';
import { confinedCommand } from './runner';
import type { Confinement } from './types';

/** The version of Landlock that brought each thing that it can govern. `scopes` are abstract sockets and signals. */
export const SINCE_VERSION = { files: 2, truncate: 3, scopes: 6, sockets: 9 };
export const SYSTEM_SECRETS = ['/run/user', '/run/secrets', '/run/credentials', '/etc/shadow'];
const PLAIN_DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty', 'ptmx', 'pts', 'shm'];
/** Looking up a host or a user goes through these. */
export const NAME_SERVICES = [
  '/run/nscd',
  '/run/systemd/resolve',
  '/run/systemd/userdb',
  '/run/avahi-daemon',
  '/var/lib/sss/pipes/nss',
];

export const graphicsDevices = (): string[] =>
  entriesOf('/dev').filter((path) => /^\/dev\/(dri|dxg|kfd|nvidia.*)$/.test(path));

export const featuresOf = (version: number): string[] =>
  Object.entries(SINCE_VERSION).flatMap(([feature, since]) => (version >= since ? [feature] : []));

/** Landlock can only grant. So a folder that holds an exception is granted entry by entry, as it is now. */
function without(root: string, exceptions: string[]): string[] {
  const inside = exceptions.filter((path) => isWithin(path, root));
  if (inside.length === 0) return [root];
  if (inside.includes(root)) return [];
  // A folder such as /home may refuse to be listed.
  const entries = new Set([...entriesOf(root), ...inside.map((path) => stepToward(path, root))]);
  return [...entries].flatMap((entry) => without(entry, inside));
}

export const landlockAlone: Confinement = {
  name: 'Landlock',

  usual: () => ({
    hidden: ['/dev', ...SYSTEM_SECRETS],
    writable: [...PLAIN_DEVICES.map((name) => join('/dev', name)), ...graphicsDevices()],
    sockets: NAME_SERVICES,
  }),

  takesNewFiles: ({ hidden, frozen }, folder) => ![...hidden, ...frozen].some((path) => isWithin(path, folder)),

  enter(boundary, { argv }) {
    const { shown, writable, frozen, sockets } = boundary;
    const hidden = [...boundary.hidden, ...aliasesIn(boundary)];
    const read = [...without('/', hidden), ...shown];
    const write = writable.flatMap((root) => without(root, [...hidden, ...frozen]));
    return confinedCommand({ landlock: featuresOf(SINCE_VERSION.sockets), read, write, connect: sockets }, argv);
  },
};
