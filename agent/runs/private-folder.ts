import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../src/diagnostics/error';
import type { HomePaths } from '../../src/home/paths';
import { platform } from '../../src/platform';

function prefixOf({ root }: HomePaths): string {
  return `cmdwarden-${createHash('sha256').update(root).digest('hex').slice(0, 16)}-`;
}

/** A folder in memory, for a tool that has to read or write a token in a file. */
export function makePrivateFolder(paths: HomePaths): string {
  return mkdtempSync(join(platform.volatileFolder(), prefixOf(paths)));
}

/** Removes what was left when an earlier agent of this home was killed together with a shim. */
export function sweepPrivateFolders(paths: HomePaths): void {
  const [parent, prefix] = [platform.volatileFolder(), prefixOf(paths)];
  for (const name of attempt(() => readdirSync(parent)) ?? []) {
    if (name.startsWith(prefix)) attempt(() => rmSync(join(parent, name), { recursive: true }));
  }
}
