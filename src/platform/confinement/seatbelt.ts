import { existsSync, fstatSync, statSync } from 'node:fs';
import { attempt } from '../../diagnostics/error';
import { accessIn, entriesOf, foldersAbove, isWithin } from './paths';
import type { Boundary, Confinement, Obstacle } from './types';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
/** Users, hosts, certificates, preferences, logs, file events and power. Not the keychain, windows, pasteboard or launchd. */
const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.bsd.dirhelper',
  'com.apple.cfprefsd.agent',
  'com.apple.cfprefsd.daemon',
  'com.apple.trustd',
  'com.apple.trustd.agent',
  'com.apple.ocspd',
  'com.apple.networkd',
  'com.apple.SystemConfiguration.configd',
  'com.apple.SystemConfiguration.DNSConfiguration',
  'com.apple.FSEvents',
  'com.apple.PowerManagement.control',
];
const TERMINALS = '(regex #"^/dev/ttys[0-9]+$")';
const USE_DEVICE = 'file-read-data file-write-data file-ioctl';

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
const beneath = (path: string): string => `(subpath ${quoted(path)})`;

/**
 * Of the rules for one operation the last that matches wins, so each goes after those of the folders above it. One that
 * names the operation beats a wildcard in any order, so reading is always `file-read-data`.
 */
export function seatbeltProfile({ hidden, shown, writable, frozen, sockets }: Boundary, terminals: string[]): string {
  const each = (paths: string[], rule: string) => paths.map((path) => ({ path, line: `(${rule} ${beneath(path)})` }));
  const files = [
    ...each(writable, 'allow file-read-data file-write* file-link'),
    ...each(frozen, 'deny file-write* file-link'),
    ...each(hidden, 'deny file-read-data file-write* file-link'),
    ...each(shown, 'allow file-read-data'),
  ].sort((one, other) => one.path.length - other.path.length);
  // Renaming a folder above a closed path would take it out from under its rule.
  const pinned = [...new Set([...hidden, ...frozen].flatMap(foldersAbove))].filter((folder) =>
    writable.some((root) => isWithin(folder, root)),
  );
  return [
    '(version 1)',
    '(deny default)',
    // These are outside the default. A hard link would give a file a second path, under another rule.
    '(deny process-info* file-link)',
    '(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)',
    '(allow signal (target same-sandbox))',
    '(allow process-info* (target same-sandbox))',
    // It gives out the environment of any of the user's processes.
    '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
    '(allow system-socket (socket-domain AF_UNIX) (socket-domain AF_ROUTE))',
    '(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    `(allow mach-lookup ${SERVICES.map((name) => `(global-name ${quoted(name)})`).join(' ')})`,
    '(allow file-read* file-ioctl)',
    '(allow file-write-data (regex #"^/dev/(null|zero|tty|ptmx|fd/[0-9]+|dtracehelper)$"))',
    // Its own terminal and those that it opens, and no other.
    `(deny ${USE_DEVICE} ${TERMINALS})`,
    `(allow ${USE_DEVICE} (require-all ${TERMINALS} (extension "com.apple.sandbox.pty")))`,
    ...terminals.map((path) => `(allow ${USE_DEVICE} (literal ${quoted(path)}))`),
    '(deny file-ioctl (ioctl-command TIOCSTI))',
    // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading.
    '(deny system-fcntl (fcntl-command 80 110))',
    ...files.map(({ line }) => line),
    ...pinned.map((folder) => `(deny file-write-unlink (literal ${quoted(folder)}))`),
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-bind network-inbound (local unix-socket))',
    '(allow network-outbound (remote ip "*:*"))',
    ...sockets.map((path) => `(allow network-outbound (remote unix-socket ${beneath(path)}))`),
  ].join('\n');
}

/** The devices behind this process's standard streams. */
function ownTerminals(): string[] {
  const devices = [0, 1, 2].map((fd) => attempt(() => fstatSync(fd).rdev));
  return entriesOf('/dev').filter(
    (path) => path.startsWith('/dev/ttys') && attempt(() => devices.includes(statSync(path).rdev)),
  );
}

const seatbelt: Confinement = {
  name: 'Seatbelt',
  // Only there can it connect to the sockets that it makes.
  needsOwnTemporary: true,
  usual: () => ({ hidden: ['/Library/Keychains'], sockets: ['/private/var/run/mDNSResponder'] }),
  takesNewFiles: (boundary, folder) => accessIn(boundary)(folder) === 'write',
  enter: (boundary, { argv }) => [SANDBOX_EXEC, '-p', seatbeltProfile(boundary, ownTerminals()), '--', ...argv],
};

export const macosConfinement = (): Confinement | Obstacle =>
  existsSync(SANDBOX_EXEC) ? seatbelt : { cause: `${SANDBOX_EXEC} is missing` };
