import { readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { attempt } from '../diagnostics/error';

const MAX_LINK_BYTES = 4096;

const real = (path: string): string => attempt(() => realpathSync.native(path)) ?? path;

/** The clone that this folder is a git worktree of. */
function cloneOf(folder: string): string | undefined {
  const link = join(folder, '.git');
  const stat = statSync(link, { throwIfNoEntry: false });
  if (!stat?.isFile() || stat.size > MAX_LINK_BYTES) return undefined;
  const clone = /^gitdir: (.+)\/\.git\/worktrees\/[^/\n]+$/m.exec(readFileSync(link, 'utf8'))?.[1];
  return clone && real(resolve(folder, clone));
}

/** The projects whose names hold in a folder, nearest first. A folder of a worktree also stands for its twin in the clone. */
export function projectsOf(cwd: string): string[] {
  const folders: string[] = [];
  for (let folder = real(cwd); folder !== folders.at(-1); folder = dirname(folder)) folders.push(folder);
  for (const [top, worktree] of folders.entries()) {
    const clone = attempt(() => cloneOf(worktree));
    if (!clone) continue;
    return folders.flatMap((folder, at) => (at <= top ? [folder, join(clone, relative(worktree, folder))] : [folder]));
  }
  return folders;
}
