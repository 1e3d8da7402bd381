import { readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { attempt } from '../../diagnostics/error';
import type { Boundary } from './types';

/** Whether the path is that folder, or lies beneath it. */
export function isWithin(path: string, folder: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** Through every link, also where its end does not exist yet. */
export function resolvedPath(path: string): string {
  const full = resolve(path);
  const real = attempt(() => realpathSync.native(full));
  return real ?? (dirname(full) === full ? full : join(resolvedPath(dirname(full)), basename(full)));
}

/** None where the folder cannot be listed. */
export function entriesOf(folder: string): string[] {
  return (attempt(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
}

/** The entry of the folder that is, or leads to, the path. */
export function stepToward(path: string, folder: string): string {
  return join(folder, relative(folder, path).split(sep)[0] ?? '');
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
