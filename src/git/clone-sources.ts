import { existsSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { attempt } from '../diagnostics/error';
import { readText } from '../home/files';
import type { GitPlace } from './config';
import { runGit } from './run';

export interface CloneSources {
  /** Every path whose change, arrival or removal can change the config, the branch or a remote's HEAD. */
  paths: string[];
  settingCount: number;
}

const MAX_LISTING = 256 << 10;
const MAX_PATHS = 200;
const MAX_SYMREF_DEPTH = 5;
const IN_EACH_GIT_FOLDER = ['config', 'config.worktree', 'commondir', 'objects', 'refs', 'packed-refs', 'reftable'];

/** Not `resolve`, which takes `..` out of a path without looking at links. */
const within = (folder: string, path: string): string => (isAbsolute(path) ? path : `${folder}/${path}`);

/** Undefined where they cannot all be told. `place.cwd` is a real path. */
export async function cloneSources(git: string, place: GitPlace): Promise<CloneSources | undefined> {
  const ask = async (args: string[], cwd = place.cwd): Promise<string> => {
    const { status, stdout } = await runGit(git, args, { ...place, cwd });
    return status === 0 && stdout.length <= MAX_LISTING ? stdout.toString() : '';
  };
  const [folders, listing, system] = await Promise.all([
    ask(['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-common-dir']),
    ask(['config', '--list', '--show-origin', '-z']),
    // The one way in which every version names the system's file, even a missing one. It writes nothing.
    ask(['-c', 'core.editor=printf %s', 'config', '--system', '--edit'], '/'),
  ]);
  const [top, own, common, ...rest] = folders.split('\n');
  if (!top || !own || !common || rest.length !== 1 || !listing) return undefined;
  const shared = within(place.cwd, common);
  const { HOME = '', XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM } = place.env;
  const paths = [git, system, GIT_CONFIG_SYSTEM ?? system, ...searched(place.cwd, own)];
  paths.push(GIT_CONFIG_GLOBAL ?? `${HOME}/.gitconfig`, `${XDG_CONFIG_HOME || `${HOME}/.config`}/git/config`);
  for (const folder of new Set([own, join(shared) === own ? own : shared])) {
    paths.push(folder, ...IN_EACH_GIT_FOLDER.map((name) => `${folder}/${name}`), `${folder}/reftable/tables.list`);
  }
  paths.push(...refFiles(`${own}/HEAD`, shared));

  const settings = [...listing.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)];
  for (const [, origin = '', key = '', value = ''] of settings) {
    const file = origin.startsWith('file:') ? within(top, origin.slice('file:'.length)) : undefined;
    if (file) paths.push(file);
    if (/^include(if\..*)?\.path$/s.test(key)) paths.push(included(value, file, HOME));
    const remote = /^remote\.(.+)\.url$/s.exec(key)?.[1];
    if (remote) paths.push(...refFiles(`${shared}/refs/remotes/${remote}/HEAD`, shared));
  }
  const distinct = [...new Set(paths)];
  const areTold = HOME && distinct.every((path) => isAbsolute(path) && !path.includes('\uFFFD'));
  return areTold && distinct.length <= MAX_PATHS ? { paths: distinct, settingCount: settings.length } : undefined;
}

/** Where git looks for a repository on its way up to the one that it found. */
function searched(folder: string, found: string): string[] {
  const here = [folder, join(folder, '.git')];
  if (here.includes(found) || folder === dirname(folder)) return here;
  const unfinished = existsSync(`${folder}/.git/`) ? ['.git/HEAD', '.git/objects', '.git/refs'] : [];
  const signs = ['HEAD', ...unfinished].map((name) => join(folder, name));
  return [...here, ...signs, ...searched(dirname(folder), found)];
}

/** A ref's file, and those of the refs that it stands for. */
function refFiles(file: string, shared: string, depth = 0): string[] {
  const text = depth < MAX_SYMREF_DEPTH && attempt(() => isSmallFile(file) && readText(file));
  const target = /^ref:\s*(\S+)/.exec(text || '')?.[1];
  return [file, ...(target ? refFiles(`${shared}/${target}`, shared, depth + 1) : [])];
}

/** Reading a pipe would hold up the agent. */
function isSmallFile(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && stats.size <= MAX_LISTING;
}

/** Empty for a form that only git can expand. */
function included(path: string, from: string | undefined, home: string): string {
  if (path.startsWith('~/')) return home + path.slice(1);
  if (/^(~|%\(|:\()/.test(path)) return '';
  return from ? within(dirname(from), path) : path;
}
