import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { HomePaths } from './paths';

/** Drafts, and damaged files that were set aside, add this to the name of their original. */
const OWN_SUFFIX = /\.(cw-draft|tmp-\w+|damaged)$/;

/** The names at the top of the home that CmdWarden did not put there. */
export function foreignEntries(paths: HomePaths): string[] {
  const own = Object.values(paths);
  return readdirSync(paths.root).filter((name) => !own.includes(join(paths.root, name.replace(OWN_SUFFIX, ''))));
}
