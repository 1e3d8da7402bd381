// `npm run bench`: sets up as the tests do, bundles the benchmark, and runs it.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from '../scripts/setup/programs.mjs';
import { build, fetchTestTools } from '../scripts/setup/steps.mjs';

fetchTestTools();
build();
// Two folders below the checkout, as test/rig is, since the rig finds the checkout from its own place.
const outfile = join(root, '.cache/bench/main.mjs');
const esbuild = await import('esbuild');
await esbuild.build({
  entryPoints: [join(root, 'bench/main.ts')],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
});
await import(pathToFileURL(outfile).href);
