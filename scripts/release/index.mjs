import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BuildError, packageJson, root } from '../build/project.mjs';
import { manifests } from './manifests.mjs';

const SUMS = 'SHA256SUMS';

export function hashOf(file) {
  return createHash('sha256').update(readFileSync(file)).digest('hex');
}

function writeManifests(out, repository) {
  if (!/^https:\/\/[\w.:/-]+\w$/.test(repository))
    throw new BuildError('--repository takes the https address of the repository, with no slash at its end.');
  const asset = (file) => {
    if (!existsSync(join(out, file))) throw new BuildError(`The manifests need ${file}, which is not in ${out}.`);
    return { url: `${repository}/releases/download/v${packageJson.version}/${file}`, sha256: hashOf(join(out, file)) };
  };
  for (const [file, text] of Object.entries(manifests(repository, asset))) writeFileSync(join(out, file), text);
}

/** The install scripts, the package managers' manifests where there is an address for them, and the checksums. */
export function writeIndex(out, repository) {
  if (repository !== undefined) writeManifests(out, repository);
  for (const script of ['install.sh', 'install.ps1']) copyFileSync(join(root, 'installers', script), join(out, script));
  const files = readdirSync(out).filter((file) => file !== SUMS);
  const lines = files.sort().map((file) => `${hashOf(join(out, file))}  ${file}\n`);
  writeFileSync(join(out, SUMS), lines.join(''));
}
