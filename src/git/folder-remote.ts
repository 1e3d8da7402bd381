// A remote that is a repository on this machine's disks.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expandTilde } from '../common/paths';
import { attempt } from '../diagnostics/error';
import type { GitPlace } from './config';
import type { RemoteAddress } from './remote-url';
import { runGit } from './run';

/** No machine can have this name. */
export const FOLDER_HOST = 'file:';
/** In the order in which git tries them. */
const SUFFIXES = ['/.git', '', '.git/.git', '.git'];

function pathIn(url: string, { env }: GitPlace): string | undefined {
  if (url.startsWith('file://')) return /[?#]/.test(url) ? undefined : attempt(() => fileURLToPath(url));
  return /^[^/]*:/.test(url) && !isAbsolute(url) ? undefined : expandTilde(url, env.HOME);
}

/** git reads a relative path from the top of the work tree. */
async function fromTop(git: string, place: GitPlace, path: string): Promise<string | undefined> {
  const args = [...(place.options ?? []), 'rev-parse', '--is-inside-work-tree', '--show-toplevel'];
  const top = /^true\n(.+)\n$/s.exec((await runGit(git, args, place)).stdout.toString())?.[1];
  return top && `${top}/${path}`;
}

/** The git folder that this address names, through every link. */
export async function folderAt(git: string | undefined, place: GitPlace, url: string): Promise<string | undefined> {
  const typed = pathIn(url, place)?.replace(/(?<=.)\/+$/, '');
  const path = !typed || isAbsolute(typed) ? typed : git && (await fromTop(git, place, typed));
  if (!path) return undefined;
  const isRepository = (each: string): boolean =>
    existsSync(`${each}/HEAD`) || attempt(() => statSync(each).isFile()) === true;
  const found = SUFFIXES.map((suffix) => path + suffix).find(isRepository);
  return found && attempt(() => realpathSync.native(found));
}

export function folderAddress(folder: string): RemoteAddress {
  const path = folder.replaceAll(sep, '/').toLowerCase();
  return { host: FOLDER_HOST, repo: path.replace(/^\/|\/?\.git$/g, '') };
}
