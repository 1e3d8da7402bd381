import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shellQuote } from '../../src/diagnostics/printable';
import { checkout } from './tools';

export interface Isolation {
  /** Goes before the command that becomes the world's first process. */
  prefix: string[];
  namespaces: boolean;
  /** Whom the world runs as, when that is not the user who runs the tests. */
  uid?: number;
}

const NOBODY = 65534;
const AS_NOBODY = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
const NAMESPACES = ['--pid', '--net', '--fork', '--mount-proc'];
const LOOPBACK_UP = 'ip link set lo up';
export const SYSTEM_ENVIRONMENT = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' };

function closedAncestor(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === path) return undefined;
  return closedAncestor(parent) ?? (statSync(parent).mode & 0o001 ? undefined : parent);
}

/**
 * Shell lines that let other users reach these folders though they lie under one like /root. In the world's own
 * mount namespace, an empty folder covers the closed one, and the wanted ones come back at their usual paths.
 */
function exposing(folders: string[]) {
  const hidden = folders.filter(closedAncestor).map((folder, index) => ({ folder, fd: 10 + index }));
  return [
    ...hidden.map(({ folder, fd }) => `exec ${fd}<${shellQuote(folder)}`),
    ...new Set(hidden.map(({ folder }) => `mount -t tmpfs -o mode=755 rig ${shellQuote(closedAncestor(folder)!)}`)),
    ...hidden.flatMap(({ folder, fd }) => [
      `mkdir -p ${shellQuote(folder)}`,
      `mount --no-canonicalize --bind /proc/self/fd/${fd} ${shellQuote(folder)}`,
      `exec ${fd}<&-`,
    ]),
  ];
}

function setUp(lines: string[]) {
  return ['bash', '-ec', ['umask 022', ...lines, 'exec "$@"'].join('\n'), 'rig'];
}

/** The strongest isolation that this machine allows for a world in `root`. */
export function chooseIsolation(root: string, allowNamespaces: boolean): Isolation {
  const nodeBin = dirname(process.execPath);
  const needed = [
    root,
    nodeBin,
    join(nodeBin, '../lib'),
    ...['.cache', 'node_modules', 'test'].map((name) => join(checkout, name)),
  ]
    .filter(existsSync)
    .map((folder) => realpathSync(folder));

  const choices: Isolation[] = [];
  if (process.getuid?.() === 0) {
    const prefix = ['unshare', ...NAMESPACES, ...setUp([LOOPBACK_UP, ...exposing(needed)]), ...AS_NOBODY];
    choices.push({ prefix, namespaces: true, uid: NOBODY });
    if (!needed.some(closedAncestor)) choices.push({ prefix: AS_NOBODY, namespaces: false, uid: NOBODY });
  } else {
    const unshare = ['unshare', '--map-current-user', '--keep-caps', ...NAMESPACES];
    const withoutCaps = ['setpriv', '--inh-caps=-all', '--ambient-caps=-all'];
    choices.push({ prefix: [...unshare, ...setUp([LOOPBACK_UP]), ...withoutCaps], namespaces: true });
  }
  const works = ({ prefix: [program, ...args], namespaces }: Isolation) =>
    (allowNamespaces || !namespaces) && spawnSync(program, [...args, 'true'], { env: SYSTEM_ENVIRONMENT }).status === 0;
  return choices.find(works) ?? { prefix: [], namespaces: false };
}

/** Whether a CmdWarden of the person's own has marked this process as a harness's. Namespaces do not shed that. */
export function inheritsMark() {
  return !/^Max file locks\s+\S+\s+unlimited/m.test(readFileSync('/proc/self/limits', 'utf8'));
}
