import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { attempt } from '../../diagnostics/error';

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
