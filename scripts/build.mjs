// Makes the self-contained dist/. With --manifest it also brings the committed oclif.manifest.json up to date.
// With --target TRIPLE, Rust's name for another system, it makes .cache/dist/TRIPLE instead.
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { lock } from 'proper-lockfile';
import { bundleAgent, bundleCli, copyPacks } from './build/bundles.mjs';
import { contentHash, inputStamp, sizeOf } from './build/hashes.mjs';
import { bundlePage } from './build/page.mjs';
import { buildNative, hostTriple, platformOf } from './build/native.mjs';
import { writeCodeCache, writeManifest } from './build/oclif.mjs';
import { BuildError, packageJson, root } from './build/project.mjs';
import { writeThirdParty } from './build/third-party.mjs';

const { values: flags } = parseArgs({ options: { manifest: { type: 'boolean' }, target: { type: 'string' } } });
const dist = flags.target ? join(root, '.cache', 'dist', flags.target) : join(root, 'dist');
const work = join(root, '.cache', flags.target ? `build-${flags.target}` : 'build');
const draft = join(work, 'draft');
const previous = join(work, 'previous');
const stampFile = join(work, 'stamp');

async function build() {
  for (const folder of [draft, previous]) rmSync(folder, { recursive: true, force: true });
  mkdirSync(draft);
  copyPacks(draft);
  await bundleAgent(draft);
  await bundleCli(draft);
  await bundlePage(draft);
  await writeManifest(draft);
  const triple = flags.target ?? hostTriple();
  await buildNative(draft, triple);
  writeThirdParty(draft, triple);
  const id = contentHash(draft);
  const facts = { id, version: packageJson.version, platform: platformOf(triple), bytes: sizeOf(draft) };
  writeFileSync(join(draft, 'build.json'), `${JSON.stringify(facts)}\n`);
  // After the id: the cache's bytes differ from run to run.
  if (!flags.target) await writeCodeCache(draft);
  mkdirSync(dirname(dist), { recursive: true });
  if (existsSync(dist)) renameSync(dist, previous);
  renameSync(draft, dist);
  rmSync(previous, { recursive: true, force: true });
  console.error(`Built CmdWarden ${packageJson.version} (${id})`);
}

function isCurrent(stamp) {
  return existsSync(join(dist, 'build.json')) && existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp;
}

mkdirSync(work, { recursive: true });
const release = await lock(work, { stale: 20_000, retries: { retries: 2400, factor: 1, minTimeout: 250 } });
try {
  const stamp = inputStamp();
  if (!isCurrent(stamp)) {
    await build();
    writeFileSync(stampFile, stamp);
  }
  if (flags.manifest) {
    copyFileSync(join(dist, 'oclif.manifest.json'), join(root, 'oclif.manifest.json'));
  }
} catch (error) {
  // esbuild has printed its own errors by now.
  if (!error.errors) console.error(error instanceof BuildError ? error.message : error);
  console.error('The build failed. dist/ is as it was.');
  process.exitCode = 1;
} finally {
  await release();
}
