import { readdirSync } from 'node:fs';
import { release } from 'node:os';
import { join, relative, sep } from 'node:path';
import { attempt } from '../../diagnostics/error';
import { loadAddon } from '../addon';
import { isWithin } from './paths';
import type { Confinement } from './types';

/** `rust-runner/system/src/confine.rs`. */
interface Calls {
  landlockVersion(): number;
  confine(grants: Record<'read' | 'write' | 'connect', string[]>): void;
}

/** The first that can refuse a socket by its path. */
const NEEDED_VERSION = 9;
const DEVICES = /^(null|zero|full|u?random|tty|ptmx|pts|shm|dri|dxg|kfd|nvidia.*)$/;
/** Looking up a host or a user goes through these. */
const NAME_SERVICES = [
  '/run/nscd',
  '/run/systemd/resolve',
  '/run/systemd/userdb',
  '/run/avahi-daemon',
  '/var/lib/sss/pipes/nss',
];

const calls = (): Calls => loadAddon() as Calls;

/** Landlock can only grant. So a folder that holds an exception is granted entry by entry, as it is now. */
function without(root: string, exceptions: string[]): string[] {
  const inside = exceptions.filter((path) => isWithin(path, root));
  if (inside.length === 0) return [root];
  if (inside.includes(root)) return [];
  // A folder such as /home may refuse to be listed.
  const onTheWay = inside.map((path) => relative(root, path).split(sep)[0] ?? '');
  const names = new Set([...(attempt(() => readdirSync(root)) ?? []), ...onTheWay]);
  return [...names].flatMap((name) => without(join(root, name), inside));
}

export const landlock: Confinement = {
  name: 'Landlock',

  obstacle() {
    const version = calls().landlockVersion();
    if (version >= NEEDED_VERSION) return undefined;
    const has = version === 0 ? 'offers no Landlock here' : `has Landlock ${version}`;
    return `Linux ${release()} ${has}, and it takes Landlock ${NEEDED_VERSION} (Linux 7.1)`;
  },

  usual: () => ({
    hidden: ['/dev', '/run/user', '/run/secrets', '/run/credentials', '/etc/shadow'],
    writable: readdirSync('/dev')
      .filter((name) => DEVICES.test(name))
      .map((name) => `/dev/${name}`),
    sockets: NAME_SERVICES,
  }),

  enter({ hidden, shown, writable, frozen, sockets }, argv) {
    calls().confine({
      read: [...without('/', hidden), ...shown],
      write: writable.flatMap((root) => without(root, [...hidden, ...frozen])),
      connect: sockets,
    });
    return argv;
  },
};
