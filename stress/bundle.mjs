import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { root } from '../scripts/setup/programs.mjs';

/** Gives the program's path: two folders below the checkout, as test/rig is, since the rig finds it from there. */
export function bundleStress() {
  const outfile = join(root, '.cache/stress/main.mjs');
  const entryPoints = [join(root, 'stress/main.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' });
  return outfile;
}
