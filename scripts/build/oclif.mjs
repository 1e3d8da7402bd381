import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { run } from './project.mjs';

const require = createRequire(import.meta.url);

export async function writeManifest(out) {
  const { Plugin } = await import('@oclif/core');
  const { oclifOptions } = require(join(out, 'commands.cjs'));
  const plugin = new Plugin({ ...oclifOptions(), isRoot: true, ignoreManifest: true, errorOnManifestCreate: true });
  await plugin.load();
  writeFileSync(join(out, 'oclif.manifest.json'), `${JSON.stringify(plugin.manifest, null, 2)}\n`);
}

/** V8 caches the functions that have run, so this runs a command first: one that starts and writes nothing. */
export function writeCodeCache(out) {
  const warmUp = `
    const { saveCodeCache } = require(process.argv[1]);
    process.on('exit', saveCodeCache);`;
  return run(process.execPath, ['-e', warmUp, join(out, 'cli.cjs'), 'agent', 'status'], {
    env: { CW_HOME: join(out, 'no-home') },
  });
}
