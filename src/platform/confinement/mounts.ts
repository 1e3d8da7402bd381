import { lstatSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../../diagnostics/error';
import { type Access, accessIn, entriesOf, foldersAbove, stepToward } from './paths';
import type { Boundary } from './types';

export interface View extends Boundary {
  /** Hidden too, but only as they are now: no folder is rebuilt for them. */
  covered: string[];
  /** Folders that start empty, but for the entries that `isWanted` keeps. */
  apart: string[];
  isWanted(path: string): boolean;
}

/** bubblewrap's arguments, and what the runner mounts after it. */
export interface Mounts {
  args: string[];
  later: { bind: string[]; 'bind-read': string[]; seal: string[] };
}

const SHARED_MEMORY = '/dev/shm';

const factsOf = (path: string) => attempt(() => lstatSync(path, { throwIfNoEntry: false }));
const beneath = (paths: string[], folder: string): string[] =>
  paths.filter((path) => path.startsWith(folder === '/' ? folder : `${folder}/`));

/**
 * A mount over a file falls away when a program outside replaces that file, and one that does not exist yet cannot be
 * covered. So the folder is rebuilt, read-only, from the entries that it has now.
 */
export function mustRebuild({ hidden, frozen }: Boundary, folder: string, access: Access): boolean {
  const closed = beneath(access === 'write' ? frozen : hidden, folder);
  return closed.some(
    (path) => (access === 'read' && dirname(path) === folder) || !factsOf(stepToward(path, folder))?.isDirectory(),
  );
}

/** A view, on top of a root that is read-only throughout. `needed` is the program that bubblewrap itself starts. */
export function mountsFor(view: View, needed: string): Mounts {
  const later: Mounts['later'] = { bind: [], 'bind-read': [], seal: [] };
  const accessOf = accessIn({ ...view, hidden: [...view.hidden, ...view.covered] });
  const rules = [...new Set([view.hidden, view.covered, view.shown, view.writable, view.frozen].flat())];
  const withRulesBelow = new Set([...rules.flatMap(foldersAbove), needed]);

  /** `given` is what the mount above allows here, or nothing in a rebuilt folder. */
  function visit(path: string, given: Access | undefined, inherited: string[]): string[] {
    const facts = factsOf(path);
    if (!facts || path === '/dev' || path === '/proc') return [];
    if (facts.isSymbolicLink()) return given ? [] : ['--symlink', readlinkSync(path), path];
    const access = accessOf(path);
    const bind = [access === 'write' ? '--bind-try' : '--ro-bind-try', path, path];
    // The entries of a home can be thousands.
    if (!given && access !== 'hidden' && !withRulesBelow.has(path) && later.seal.includes(dirname(path))) {
      later[access === 'write' ? 'bind' : 'bind-read'].push(path);
      return [];
    }
    // Such a mount opens no device, so even root is refused.
    if (!facts.isDirectory())
      return access === 'hidden' ? ['--ro-bind', '/dev/null', path] : access === given ? [] : bind;

    const inside = beneath(inherited, path).filter((each) => each !== path);
    const stepsTo = (paths: string[]): string[] => paths.map((each) => stepToward(each, path));
    const open = inside.filter((each) => accessOf(each) !== 'hidden' && factsOf(each));
    const rebuilt = (entries: string[]): string[] => [
      ...['--tmpfs', path],
      ...[...new Set([...entries, ...stepsTo(open)])].flatMap((entry) => visit(entry, undefined, inside)),
    ];
    const seal = ['--remount-ro', path];
    if (access === 'hidden') {
      if (open.length > 0) return [...rebuilt(entriesOf(path)), ...seal];
      // It cannot be listed, and a tool that looks for its login there finds none.
      return ['--perms', '0111', ...(given ? ['--tmpfs', path, ...seal] : ['--dir', path])];
    }
    if (access === 'write' && view.apart.includes(path)) return rebuilt(entriesOf(path).filter(view.isWanted));
    if (path !== '/' && mustRebuild(view, path, access)) {
      if (!view.frozen.includes(path)) return [...rebuilt(entriesOf(path)), ...seal];
      later.seal.push(path);
      return rebuilt(entriesOf(path));
    }
    const below = [...new Set(stepsTo(inside))].flatMap((step) => visit(step, access, inside));
    // A mount cannot be renamed, which would take what it holds away from its path.
    const isPinned = given === 'write' && below.length > 0;
    return [...(access !== given || isPinned ? bind : []), ...below];
  }

  // `/dev` is new, and so is the memory that programs share there.
  const wanted = beneath(rules, SHARED_MEMORY).filter((path) => accessOf(path) !== 'hidden');
  const inMemory = new Set(wanted.map((path) => stepToward(path, SHARED_MEMORY)));
  const args = [...visit('/', 'read', rules), ...[...inMemory].flatMap((path) => visit(path, undefined, rules))];
  return { args, later };
}
