import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt, toCwError } from '../diagnostics/error';
import { scriptFolder } from '../harden/shell-scripts';
import { readLedger } from '../harnesses/config/ledger';
import { removeParts } from '../harnesses/install';
import type { Place } from '../harnesses/parts';
import type { HomePaths } from '../home/paths';
import { files } from '../platform/files';
import type { Undone } from '../protocol/setup';

/** Drafts, and damaged files that were set aside, add this to the name of their original. */
const OWN_SUFFIX = /\.(cw-draft|tmp-\w+|damaged)$/;

export function nothingUndone(): Undone {
  return { changes: [], warnings: [], next: [], failures: [], held: { logins: [], secrets: [] } };
}

export function isFinished({ failures, held }: Undone): boolean {
  return failures.length + held.logins.length + held.secrets.length === 0;
}

/** Hooks go first: one whose program is missing stops every command in some harnesses. */
export function removeFromHarnesses(place: Place): Undone {
  const undone = nothingUndone();
  const parts = readLedger(place.paths).parts.toReversed();
  for (const part of parts.toSorted(
    (one, other) => Number(other.purpose === 'hook') - Number(one.purpose === 'hook'),
  )) {
    try {
      undone.changes.push(...removeParts(place, [part]).changes);
    } catch (error) {
      undone.failures.push(toCwError(error).message);
    }
  }
  return undone;
}

/** Deletes the home, unless it holds something that CmdWarden did not put there. Gives those names. */
export function deleteHome(paths: HomePaths): string[] {
  const own = [...Object.values(paths), scriptFolder(paths)];
  // Whoever made a throwaway home removes it.
  const entries = readdirSync(paths.root).filter((name) => name !== basename(paths.throwaway));
  const inBin = existsSync(paths.bin) ? readdirSync(paths.bin).map((name) => join('bin', name)) : [];
  const foreign = [
    ...entries.filter((name) => !own.includes(join(paths.root, name.replace(OWN_SUFFIX, '')))),
    ...inBin.filter((link) => !files.isShim(paths, join(paths.root, link))),
  ];
  if (foreign.length > 0) return foreign;
  for (const name of entries) rmSync(join(paths.root, name), { recursive: true, force: true });
  attempt(() => rmdirSync(paths.root));
  return [];
}
