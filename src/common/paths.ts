import { accessSync, constants, readdirSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';
import { attempt } from '../diagnostics/error';

/** The full paths of what a folder holds. None when it cannot be read. */
export function entriesOf(folder: string, { recursive = false } = {}): string[] {
  return (attempt(() => readdirSync(folder, { recursive, encoding: 'utf8' })) ?? []).map((name) => join(folder, name));
}

/** Through every link, or as it is when there is no such file. */
export function followLinks(path: string): string {
  return attempt(() => realpathSync(path)) ?? path;
}

export function expandTilde(path: string, home: string | undefined): string {
  return home !== undefined && ['~/', `~${sep}`].includes(path.slice(0, 2)) ? home + path.slice(1) : path;
}

/** Relative to `folder`, when it lies below that. */
export function below(folder: string, path: string): string | undefined {
  const rest = relative(folder, path);
  return rest.split(sep)[0] === '..' || isAbsolute(rest) ? undefined : rest;
}

export function isAccessible(path: string, mode: number): boolean {
  return attempt(() => (accessSync(path, mode), true)) ?? false;
}

export function isProgram(path: string): boolean {
  return attempt(() => statSync(path).isFile()) === true && isAccessible(path, constants.X_OK);
}
