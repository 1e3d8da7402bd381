import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { attempt } from '../../diagnostics/error';
import { environmentOf } from '../environment-entries';
import type { ProcessImage, ProcessStatus } from '../types';

// Positions in /proc/PID/stat after the name; see proc_pid_stat(5).
const STAT = { state: 0, parent: 1, group: 2, session: 3, terminal: 4, foreground: 5, start: 19, stack: 25, argv: 45 };

function read(pid: number, file: string): string {
  return attempt(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '';
}

function link(pid: number, file: string): string | undefined {
  return attempt(() => readlinkSync(`/proc/${pid}/${file}`));
}

function list(pid: number, folder: string): string[] {
  return attempt(() => readdirSync(`/proc/${pid}/${folder}`)) ?? [];
}

export function status(pid: number): ProcessStatus | undefined {
  const stat = read(pid, 'stat');
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  if (nameEnd < 0 || fields[STAT.state] === 'Z' || fields[STAT.state] === 'X') return undefined;
  const name = stat.slice(stat.indexOf('(') + 1, nameEnd);
  return {
    pid,
    start: Number(fields[STAT.start]),
    parent: Number(fields[STAT.parent]),
    session: Number(fields[STAT.session]),
    name,
    imageId: `${pid} ${fields[STAT.start]} ${fields[STAT.stack]} ${fields[STAT.argv]} ${name}`,
    hasTerminal: fields[STAT.terminal] !== '0',
    inForeground: fields[STAT.foreground] === fields[STAT.group],
  };
}

export function image(pid: number): ProcessImage {
  return {
    executable: link(pid, 'exe')?.replace(/ \(deleted\)$/, ''),
    argv: read(pid, 'cmdline').split('\0').filter(Boolean),
    env: environmentOf(read(pid, 'environ').split('\0')),
    cwd: link(pid, 'cwd'),
    privileged: /^Uid:\s+0\s/m.test(read(pid, 'status')),
  };
}

export function* tree(root: number): Iterable<number> {
  const pending = [root];
  for (const pid of pending) {
    yield pid;
    for (const thread of list(pid, 'task')) {
      pending.push(...read(pid, `task/${thread}/children`).split(' ').filter(Boolean).map(Number));
    }
  }
}

export function allProcesses(): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter(Boolean)
    .sort((one, other) => other - one);
}

export function holdsSocket(pid: number, inode: number): boolean {
  return list(pid, 'fd').some((fd) => link(pid, `fd/${fd}`) === `socket:[${inode}]`);
}
