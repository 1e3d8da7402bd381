import { join } from 'node:path';
import type { HomePaths } from '../../src/home/paths';

/** Exists while the console is served, so that the next agent listens where the open pages look for it. */
export function hintPath(paths: HomePaths): string {
  return join(paths.run, 'console.json');
}
