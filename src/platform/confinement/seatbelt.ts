import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { isWithin } from './paths';
import type { Boundary, Confinement } from './types';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
/** Users, hosts, certificates, preferences, logs and file events. Not the keychain, windows, pasteboard or launchd. */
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
  'com.apple.networkd',
  'com.apple.SystemConfiguration.configd',
  'com.apple.SystemConfiguration.DNSConfiguration',
  'com.apple.FSEvents',
];
const TIOCSTI = 0x80017472;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
const beneath = (path: string): string => `(subpath ${quoted(path)})`;

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** The last rule that matches wins, so each goes after those of the folders above it. */
export function seatbeltProfile({ hidden, shown, writable, frozen, sockets }: Boundary): string {
  const each = (paths: string[], rule: string) => paths.map((path) => ({ path, line: `(${rule} ${beneath(path)})` }));
  const files = [
    ...each(writable, 'allow file-read-data file-write*'),
    ...each(frozen, 'deny file-write*'),
    ...each(hidden, 'deny file-read-data file-write*'),
    ...each(shown, 'allow file-read-data'),
  ].sort((one, other) => one.path.length - other.path.length);
  // Renaming a folder above a closed path would take it out from under its rule.
  const pinned = [...new Set([...hidden, ...frozen].flatMap(foldersAbove))].filter((folder) =>
    writable.some((root) => isWithin(folder, root)),
  );
  return [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty system-socket)',
    '(allow signal process-info* (target same-sandbox))',
    `(allow mach-lookup ${SERVICES.map((name) => `(global-name ${quoted(name)})`).join(' ')})`,
    '(allow file-read* file-ioctl)',
    `(deny file-ioctl (ioctl-command ${TIOCSTI}))`,
    '(allow file-write-data (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))',
    ...files.map(({ line }) => line),
    ...pinned.map((folder) => `(deny file-write-unlink (literal ${quoted(folder)}))`),
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote ip "*:*"))',
    ...sockets.map((path) => `(allow network-outbound (remote unix-socket ${beneath(path)}))`),
  ].join('\n');
}

export const seatbelt: Confinement = {
  name: 'Seatbelt',
  obstacle: () => (existsSync(SANDBOX_EXEC) ? undefined : `${SANDBOX_EXEC} is missing`),
  usual: () => ({ hidden: ['/Library/Keychains'], sockets: ['/private/var/run/mDNSResponder'] }),
  enter: (boundary, argv) => [SANDBOX_EXEC, '-p', seatbeltProfile(boundary), ...argv],
};
