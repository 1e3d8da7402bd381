import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../src/diagnostics/error';
import type { HomePaths } from '../../src/home/paths';
import { isAlive, platform } from '../../src/platform';
import type { ProcessId } from '../../src/platform/types';
import type { Call } from '../call';

const CHECK_MS = 1000;

const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];
const remove = (path: string): void => attempt(() => rmSync(path, { recursive: true }));

function prefixOf({ root }: HomePaths): string {
  return `cmdwarden-${createHash('sha256').update(root).digest('hex').slice(0, 16)}-`;
}

/** Its name finds it again after the agent has restarted. */
function harnessFolder(paths: HomePaths, { pid, start }: ProcessId): string {
  return join(platform.volatileFolder(), `${prefixOf(paths)}run-${pid}-${start}`);
}

/** Another user could have made a folder of that name. */
function isOwnFolder(path: string): boolean {
  const facts = lstatSync(path, { throwIfNoEntry: false });
  return facts?.isDirectory() === true && facts.uid === (process.getuid?.() ?? facts.uid);
}

/** A folder in memory, for a tool that has to read or write a token in a file. */
export function makePrivateFolder(paths: HomePaths): string {
  return mkdtempSync(join(platform.volatileFolder(), prefixOf(paths)));
}

/** As `makePrivateFolder`, where the caller can see it though it is confined. */
export function makeFolderFor({ agent: { paths }, caller }: Call): string {
  const harnesses = caller.chain.filter(({ program }) => program.harness);
  const parent = harnesses.map((harness) => harnessFolder(paths, harness)).findLast(isOwnFolder);
  return parent ? mkdtempSync(join(parent, 'command-')) : makePrivateFolder(paths);
}

/** The one folder in memory that a confined harness shares with the agent. It ends with the harness. */
export function makeHarnessFolder(paths: HomePaths, harness: ProcessId): string {
  const folder = harnessFolder(paths, harness);
  if (!isOwnFolder(folder)) mkdirSync(folder, { mode: 0o700 });
  const timer = setInterval(() => {
    if (isAlive(harness)) return;
    clearInterval(timer);
    remove(folder);
  }, CHECK_MS).unref();
  return folder;
}

/** Removes what ended harnesses left, and an earlier agent of this home that was killed together with a shim. */
export function sweepPrivateFolders(paths: HomePaths): void {
  const [parent, prefix] = [platform.volatileFolder(), prefixOf(paths)];
  for (const name of namesIn(parent).filter((each) => each.startsWith(prefix))) {
    const [, pid, start] = /-run-(\d+)-(\d+)$/.exec(name) ?? [];
    const folder = join(parent, name);
    if (pid === undefined || !isAlive({ pid: Number(pid), start: Number(start) })) remove(folder);
    else for (const inner of namesIn(folder)) if (inner.startsWith('command-')) remove(join(folder, inner));
  }
}
