import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../../diagnostics/error';
import type { ProcessImage, ProcessStatus } from '../types';
import { markRules } from './access';
import { ownUser, system } from './addon';
import { environment } from './environment';

/** One spelling for each file, in the form that launchers' keys have on every system. */
export const comparablePath = (path: string): string => path.replaceAll('\\', '/').toLowerCase();

export function status(pid: number): ProcessStatus | undefined {
  const found = system().processStatus(pid);
  if (!found) return undefined;
  const { parent, start, hasConsole } = found;
  const name = basename(found.name.toLowerCase(), '.exe');
  // A console has no sessions and no background, and a process never changes its program.
  const console = { session: 0, hasTerminal: hasConsole, inForeground: hasConsole };
  return { pid, start, parent, name, imageId: `${pid} ${start}`, ...console };
}

/** Without `exec`, a shim stays above its tool, and the Node of npm's `cw` above the runner. Neither is a launcher. */
function isOwnStarter(executable: string, [, script = '']: string[]): boolean {
  const isShim = /\/bin\/[^/]+$/.test(executable) && existsSync(join(executable, '../../runtime/current'));
  return isShim || (executable.endsWith('/node.exe') && /(^|\/)bin\/cw\.cjs$/.test(comparablePath(script)));
}

export function image(pid: number): ProcessImage {
  const path = comparablePath(system().processStatus(pid)?.executable ?? '');
  const { argv = [], environment: block = '', cwd } = system().processParameters(pid) ?? {};
  const pairs = (block.split('\0\0')[0] ?? '').split('\0').map((entry) => /^([^=]+)=(.*)$/s.exec(entry));
  return {
    executable: isOwnStarter(path, argv) ? `${dirname(path)}/cw-runner.exe` : path || undefined,
    argv,
    env: environment(Object.fromEntries(pairs.flatMap((pair) => (pair ? [[pair[1], pair[2]]] : [])))),
    cwd: cwd || undefined,
    privileged: false,
  };
}

export const startOf = (pid: number): number | undefined => system().processStatus(pid)?.start;

export function* tree(root: number): Iterable<number> {
  const seen = new Set([root]);
  yield root;
  // Again until nothing is new, since a process that was just yielded may have started another meanwhile.
  for (let known = 0; known < seen.size;) {
    known = seen.size;
    const all = system().processList();
    const starts = new Map(all.map(([pid, , start]) => [pid, start]));
    for (const parent of seen) {
      const children = all.filter(([pid, above]) => above === parent && !seen.has(pid));
      // An orphan keeps its dead parent's pid, which a younger process may have now.
      for (const [pid] of children.filter(([, , start]) => start >= (starts.get(parent) ?? Infinity))) {
        seen.add(pid);
        yield pid;
      }
    }
  }
}

export function allProcesses(): number[] {
  const all = system().processList();
  return all.map(([pid]) => pid).reverse();
}

const markName = (pid: number, start = startOf(pid)): string => `Local\\cmdwarden-mark-${pid}-${start}`;
let hasAdopted = false;

/** A job has no degrees, so a marked process is marked for every home. */
export function markOf(pid: number): number {
  if (!hasAdopted) for (const [each, , start] of system().processList()) system().adoptMark(markName(each, start));
  hasAdopted = true;
  return system().isMarked(pid) ? 0 : Infinity;
}

export function setMark(pid: number): void {
  attempt(() => system().markProcess(pid, markName(pid), markRules(ownUser())));
}
