import { isAbsolute } from 'node:path';
import type { Environment } from '../../classify/types';
import type { ProcessImage, ProcessStatus } from '../types';
import { system } from './addon';
import { allProcessRecords, processRecord, signerOf, socketsOf, startedWith, uniqueIds } from './records';

export function status(pid: number): ProcessStatus | undefined {
  const record = processRecord(pid);
  if (!record) return undefined;
  const { start, parent, name, hasTerminal, inForeground } = record;
  const imageId = `${pid} ${start} ${uniqueIds(pid)?.version}`;
  return { pid, start, parent, name, hasTerminal, inForeground, imageId, session: system().sessionOf(pid) };
}

/** macOS may hide the variables of its own shells. Which server a tmux pane has shows in that server's sockets too. */
function paneVariables(parent: number): Environment {
  const socket = processRecord(parent)?.name === 'tmux' && socketsOf(parent).find(({ path }) => path)?.path;
  return socket ? { TMUX: `${socket},${parent},0` } : {};
}

function ownImage(pid: number): ProcessImage {
  const record = processRecord(pid);
  const { path = '', argv, env } = startedWith(pid);
  const signer = signerOf(pid);
  // An upgrade removes a running app's file. The path that it started by is only its own word, and Apple signs
  // interpreters that would say anything.
  const claimed = signer && signer !== 'apple' && isAbsolute(path) ? path : undefined;
  const executable = system().executableOf(pid)?.toString() ?? claimed;
  return {
    // A framework's Python is the one interpreter with a capital letter.
    executable: executable?.replace(/(?<=\/MacOS\/)Python$/, 'python'),
    argv,
    env: Object.keys(env).length > 0 ? env : paneVariables(record?.parent ?? 0),
    cwd: system().folderOf(pid) ?? undefined,
    privileged: record?.uid === 0,
    macos: { signer },
  };
}

export function image(pid: number): ProcessImage {
  const own = ownImage(pid);
  const app = system().responsibleFor(pid);
  return app > 1 && app !== pid ? { ...own, macos: { ...own.macos, responsible: ownImage(app) } } : own;
}

export function* tree(root: number): Iterable<number> {
  yield root;
  const all = allProcessRecords();
  const found = new Set([root]);
  for (const above of found) {
    for (const { pid } of all.filter(({ parent }) => parent === above)) {
      if (!found.has(pid)) yield pid;
      found.add(pid);
    }
  }
}

/** By their start, since pids begin again after 99,999. */
export function allProcesses(): number[] {
  return allProcessRecords()
    .sort((one, other) => other.start - one.start)
    .map(({ pid }) => pid);
}
