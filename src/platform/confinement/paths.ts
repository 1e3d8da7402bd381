import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { attempt } from '../../diagnostics/error';
import type { Boundary } from './types';

const prefixOf = (folder: string): string => (folder.endsWith(sep) ? folder : folder + sep);

/** Whether the path is that folder, or lies beneath it. Both are in normal form. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(prefixOf(folder));
}

/** Through every link, also where its end does not exist yet. */
export function resolvedPath(path: string): string {
  const full = resolve(path);
  // Most are missing, and an exception is slow.
  const real = existsSync(full) ? attempt(() => realpathSync.native(full)) : undefined;
  return real ?? (dirname(full) === full ? full : join(resolvedPath(dirname(full)), basename(full)));
}

/** None where the folder cannot be listed. */
export function entriesOf(folder: string): string[] {
  return (attempt(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
}

export function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** The entry of the folder that is, or leads to, the path. */
export function stepToward(path: string, folder: string): string {
  const end = path.indexOf(sep, prefixOf(folder).length);
  return end < 0 ? path : path.slice(0, end);
}

export type Access = 'hidden' | 'read' | 'write';

/** The rule nearest above a path decides. Of two for the same path, hiding beats writing, and showing beats hiding. */
export function accessIn({ hidden, shown, writable, frozen }: Boundary): (path: string) => Access {
  const [hides, shows, opens, freezes] = [new Set(hidden), new Set(shown), new Set(writable), new Set(frozen)];
  return function accessOf(path): Access {
    if (hides.has(path)) return shows.has(path) ? 'read' : 'hidden';
    if (opens.has(path)) return freezes.has(path) ? 'read' : 'write';
    const above = dirname(path) === path ? 'read' : accessOf(dirname(path));
    const changes = above === 'hidden' ? shows : freezes;
    return changes.has(path) ? 'read' : above;
  };
}
