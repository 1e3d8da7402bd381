import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { attempt } from '../../diagnostics/error';
import { environmentOf } from '../environment-entries';
import type { ProcessImage, ProcessStatus } from '../types';

/** /proc/PID/stat from the end of the name; see proc_pid_stat(5). Old kernels stop before `argv`. */
const STAT = new RegExp(
  String.raw`\) (?<state>\S) (?<parent>\S+) (?<group>\S+) (?<session>\S+) (?<terminal>\S+) (?<foreground>\S+)` +
    String.raw`(?: \S+){13} (?<start>\S+)(?: \S+){5} (?<stack>\S+)(?:(?: \S+){19} (?<argv>\S+))?`,
  'y',
);
const MAX_OPEN_STATS = 32;

/** By pid, the least recently read first. */
const openStats = new Map<number, number>();
const statBuffer = Buffer.alloc(2048);

function read(pid: number, file: string): string {
  return attempt(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '';
}

function link(pid: number, file: string): string | undefined {
  return attempt(() => readlinkSync(`/proc/${pid}/${file}`));
}

function list(pid: number, folder: string): string[] {
  return attempt(() => readdirSync(`/proc/${pid}/${folder}`)) ?? [];
}

/**
 * Opening a process's file takes several times as long as reading it, and each call has mostly the same ancestors.
 * Nothing that was read is kept. A descriptor stays with its process, and fails when that ends, whoever gets the pid.
 */
function readStat(pid: number): string | undefined {
  const held = openStats.get(pid);
  let fd = held;
  openStats.delete(pid);
  try {
    fd ??= openSync(`/proc/${pid}/stat`, 'r');
    const text = statBuffer.toString('utf8', 0, readSync(fd, statBuffer, 0, statBuffer.length, 0));
    if (openStats.set(pid, fd).size > MAX_OPEN_STATS) {
      const [oldest] = openStats;
      openStats.delete(oldest![0]);
      closeSync(oldest![1]);
    }
    return text;
  } catch {
    if (fd !== undefined) closeSync(fd);
    return held === undefined ? undefined : readStat(pid);
  }
}

export function status(pid: number): ProcessStatus | undefined {
  const stat = readStat(pid) ?? '';
  const nameEnd = (STAT.lastIndex = stat.lastIndexOf(')'));
  const fields = STAT.exec(stat)?.groups;
  if (!fields || fields.state === 'Z' || fields.state === 'X') return undefined;
  const name = stat.slice(stat.indexOf('(') + 1, nameEnd);
  return {
    pid,
    start: Number(fields.start),
    parent: Number(fields.parent),
    session: Number(fields.session),
    name,
    imageId: `${pid} ${fields.start} ${fields.stack} ${fields.argv} ${name}`,
    hasTerminal: fields.terminal !== '0',
    inForeground: fields.foreground === fields.group,
  };
}

/** The arguments and the folder are read when they are first used, which for most programs is never. */
export function image(pid: number): ProcessImage {
  const executable = link(pid, 'exe')?.replace(/ \(deleted\)$/, '');
  // The kernel shows a user the programs of that user's own processes only.
  const mayBeRoots = executable === undefined || process.getuid?.() === 0;
  let argv: string[] | undefined;
  let cwd: string | undefined;
  return {
    executable,
    get argv() {
      return (argv ??= read(pid, 'cmdline').split('\0').filter(Boolean));
    },
    env: environmentOf(read(pid, 'environ').split('\0')),
    get cwd() {
      return (cwd ??= link(pid, 'cwd'));
    },
    privileged: mayBeRoots && /^Uid:\s+0\s/m.test(read(pid, 'status')),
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
