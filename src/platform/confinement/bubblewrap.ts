import { lstatSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { isatty } from 'node:tty';
import { userHome } from '../../common/user-files';
import { attempt } from '../../diagnostics/error';
import { aliasesIn } from './aliases';
import { featuresOf, graphicsDevices, NAME_SERVICES, SINCE_VERSION, SYSTEM_SECRETS } from './landlock';
import { mountsFor, mustRebuild, type View } from './mounts';
import { accessIn, entriesOf, isWithin, resolvedPath } from './paths';
import { confinedCommand, type RunnerOptions, runnerPath } from './runner';
import { ownSshSettings } from './ssh-settings';
import type { Boundary, Confinement, Entry } from './types';

/** Where the system's and the desktop's sockets are made. WSL has its display and Docker in the last two. */
const SOCKET_FOLDERS = ['/run', '/mnt/wslg', '/mnt/wsl'];
/** Where Docker, ssh agents and the display's helpers make theirs in a home. They may not be running yet. */
const HOME_SOCKETS = [
  '.docker/desktop',
  '.docker/run',
  '.rd/docker.sock',
  '.colima',
  '.lima',
  '.1password',
  '.bitwarden-ssh-agent.sock',
  '.cache/at-spi',
  '.cache/ibus',
];
const OUTSIDE = '/dev/outside';
const LATE_SOCKETS =
  'On this kernel it has a /tmp of its own, and can reach a socket that you make later in a folder that it sees.';

const isSocket = (path: string): boolean => attempt(() => lstatSync(path).isSocket()) ?? false;

function namespaces(bwrap: string, landlock: number, mounts: string[]): Pick<RunnerOptions, 'bwrap' | 'outside'> {
  const isolation = ['--unshare-pid', '--as-pid-1', '--proc', '/proc', '--unshare-net'];
  const command = [
    ...[bwrap, '--unshare-ipc', '--cap-drop', 'ALL', '--ro-bind', '/', '/', '--dev', '/dev'],
    ...(landlock < SINCE_VERSION.scopes ? isolation : []),
    ...mounts,
    ...['--bind', '/', OUTSIDE, '--', runnerPath(), '--hold'],
  ];
  return { bwrap: command, outside: [OUTSIDE] };
}

export function trialOptions(bwrap: string, landlock: number): RunnerOptions {
  // `--perms` is the newest of the flags that are used.
  return { ...namespaces(bwrap, landlock, ['--perms', '0', '--dir', '/dev/trial']), seal: ['/dev'], landlock: [] };
}

/** Those beside a listed one count too, since a socket is listed under the name that it was made with. */
function socketsNow(): string[] {
  const listed = readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  const folders = new Set(Array.from(listed, ([, path = '']) => dirname(path)));
  return [...folders].map(resolvedPath).flatMap(entriesOf).filter(isSocket);
}

/** Where Landlock cannot refuse a socket by its path, the socket has to be out of sight. */
function withoutSockets(view: View, { argv, env }: Entry): View {
  const accessOf = accessIn(view);
  const resolver = resolvedPath('/etc/resolv.conf');
  const named = [...argv, resolvedPath(argv[0] ?? ''), ...Object.values(env), process.execPath].join('\0');
  const isAllowed = (path: string): boolean => view.sockets.some((folder) => isWithin(path, folder));
  const isClosed = (path: string): boolean => !isAllowed(path) && accessOf(path) !== 'hidden';
  const expected = [
    ...HOME_SOCKETS.map((path) => join(userHome(env), path)),
    // As `cw run` got them, before any was taken out.
    ...[process.env.SSH_AUTH_SOCK, process.env.DOCKER_HOST?.replace(/^unix:\/\//, '')].filter((path) =>
      path?.startsWith('/'),
    ),
    env.TMUX_TMPDIR && join(env.TMUX_TMPDIR, `tmux-${process.getuid?.()}`),
  ];
  const sockets = [...socketsNow(), ...expected.flatMap((path) => (path ? [resolvedPath(path)] : []))].filter(isClosed);
  return {
    ...view,
    // A hidden one stays so when its server makes it anew.
    hidden: [...view.hidden, ...sockets.filter((path) => !SOCKET_FOLDERS.some((folder) => isWithin(path, folder)))],
    covered: [...view.covered, ...SOCKET_FOLDERS, ...sockets],
    // The resolver's file is replaced when the network changes.
    shown: [...view.shown, '/run/media', SOCKET_FOLDERS.includes(dirname(resolver)) ? resolver : dirname(resolver)],
    apart: view.temporary,
    isWanted: (path) =>
      !isSocket(path) &&
      `${named}\0`
        .split(path)
        .slice(1)
        .some((rest) => /^[\0/:\s'"]/.test(rest)),
  };
}

function viewOf(boundary: Boundary, entry: Entry, landlock: number): View {
  const accessOf = accessIn({ ...boundary, hidden: [...boundary.hidden, ...SYSTEM_SECRETS] });
  // Opening the sockets in a hidden folder must not open its files.
  const sockets = boundary.sockets.flatMap((path) =>
    accessOf(path) === 'hidden' && !isSocket(path) ? entriesOf(path).filter(isSocket) : [path],
  );
  const shown = [...boundary.shown, ...sockets, runnerPath()];
  // A version manager such as fnm keeps the links on PATH in the session's folder.
  const onPath = (entry.env.PATH ?? '').split(delimiter).filter((folder) => /^\/run\/user\/\d+\/[^/]+\/./.test(folder));
  shown.push(...onPath.map((folder) => folder.split('/').slice(0, 5).join('/')));
  const view = {
    ...boundary,
    shown,
    writable: [...boundary.writable, entry.folder],
    covered: [...SYSTEM_SECRETS, ...aliasesIn(boundary)],
    apart: [],
    isWanted: () => true,
  };
  return landlock < SINCE_VERSION.sockets ? withoutSockets(view, entry) : view;
}

/** Its own terminal is the only one from outside, under the name that a container's has. */
function devices(): string[] {
  const fd = [0, 1, 2].find(isatty);
  return [
    ...(fd === undefined ? [] : ['--dev-bind-try', resolvedPath(`/proc/self/fd/${fd}`), '/dev/console']),
    ...graphicsDevices().flatMap((path) => ['--dev-bind-try', path, path]),
  ];
}

/** Mounts decide what is read and written. Landlock, as far as the kernel has it, keeps out sockets, pipes and signals. */
export function bubblewrap(bwrap: string, landlock: number): Confinement {
  const isOld = landlock < SINCE_VERSION.sockets;
  return {
    name: landlock < SINCE_VERSION.files ? 'bubblewrap' : `bubblewrap and Landlock ${landlock}`,
    shortfall: isOld ? LATE_SOCKETS : undefined,
    // The agent must find a command's files at the paths that the command names.
    needsOwnTemporary: isOld,
    usual: () => ({ sockets: NAME_SERVICES }),
    takesNewFiles: (boundary, folder) =>
      accessIn(boundary)(folder) === 'write' && !mustRebuild(boundary, folder, 'write'),

    enter(boundary, entry) {
      const { args, later } = mountsFor(viewOf(boundary, entry, landlock), runnerPath());
      const mounts = [...args, ...devices(), ...ownSshSettings('/etc/ssh/ssh_config', entry.folder)];
      const grants = {
        read: ['/'],
        write: [...boundary.writable, entry.folder, '/dev', '/dev/console'],
        connect: boundary.sockets,
      };
      const options = { ...namespaces(bwrap, landlock, mounts), ...later, landlock: featuresOf(landlock), ...grants };
      return confinedCommand(options, entry.argv);
    },
  };
}
