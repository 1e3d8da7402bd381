import { randomBytes } from 'node:crypto';
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { sha256 } from '../../src/common/hash';
import { attempt } from '../../src/diagnostics/error';
import type { HomePaths } from '../../src/home/paths';
import { isAlive, platform } from '../../src/platform';
import type { ProcessId } from '../../src/platform/types';
import type { Call } from '../call';

const CHECK_MS = 1000;
const checks = new Set<() => void>();
process.on('exit', () => checks.forEach((check) => check()));

const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];
const remove = (path: string): void => attempt(() => rmSync(path, { recursive: true }));

function prefixOf({ root }: HomePaths): string {
  return `cmdwarden-${sha256(root).slice(0, 16)}-`;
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

/** Also when the agent stops before it has looked again. */
function whenEnded(harness: ProcessId, tidy: () => void): void {
  const check = (): void => {
    if (isAlive(harness)) return;
    checks.delete(check);
    clearInterval(timer);
    tidy();
  };
  const timer = setInterval(check, CHECK_MS).unref();
  checks.add(check);
}

/**
 * `folder` is the one in memory that a confined harness shares with the agent, and ends with the harness. So does
 * `temporary`, which `cw run` makes if it has to, unless a file is left there.
 */
export function harnessFolders({ agent: { paths }, caller, cwd, env }: Call): { folder: string; temporary: string } {
  const [harness] = caller.chain;
  const folder = harnessFolder(paths, harness);
  const temporary = resolve(cwd, env.TMPDIR || '/tmp', `cw-run-${randomBytes(4).toString('hex')}`);
  if (!isOwnFolder(folder)) mkdirSync(folder, { mode: 0o700 });
  whenEnded(harness, () => {
    remove(folder);
    attempt(() => rmdirSync(temporary));
  });
  return { folder, temporary };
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
