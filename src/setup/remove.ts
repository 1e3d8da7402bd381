import { existsSync, readdirSync, rmdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt, toCwError } from '../diagnostics/error';
import { readLedger } from '../harnesses/config/ledger';
import { removeParts } from '../harnesses/install';
import type { Place } from '../harnesses/parts';
import { foreignEntries } from '../home/entries';
import type { HomePaths } from '../home/paths';
import { files } from '../platform/files';
import type { Undone } from '../protocol/setup';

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
  // Whoever made a throwaway home removes it.
  const entries = readdirSync(paths.root).filter((name) => name !== basename(paths.throwaway));
  const inBin = existsSync(paths.bin) ? readdirSync(paths.bin).map((name) => join('bin', name)) : [];
  const foreign = [...foreignEntries(paths), ...inBin.filter((link) => !files.isShim(paths, join(paths.root, link)))];
  if (foreign.length > 0) return foreign;
  for (const name of entries) files.removeAll(join(paths.root, name));
  attempt(() => rmdirSync(paths.root));
  return [];
}
