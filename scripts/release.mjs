// `package` turns a build into its platform's files. `index` adds what covers every platform. See docs/install.md.
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { BuildError, root } from './build/project.mjs';
import { writeIndex } from './release/index.mjs';
import { writePackages } from './release/packages.mjs';

const USAGE = 'npm run release -- package [--dist FOLDER] [--out FOLDER] | index [--repository URL] [--out FOLDER]';
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    dist: { type: 'string', default: join(root, 'dist') },
    out: { type: 'string', default: join(root, 'release') },
    repository: { type: 'string' },
  },
});
const out = resolve(flags.out);
const step = new Map([
  ['package', () => writePackages(resolve(flags.dist), out)],
  ['index', () => writeIndex(out, flags.repository)],
]).get(positionals.join(' '));

try {
  if (!step) throw new BuildError(`Usage: ${USAGE}`);
  process.umask(0o022);
  mkdirSync(out, { recursive: true });
  await step();
} catch (error) {
  console.error(error instanceof BuildError ? error.message : error);
  process.exitCode = 1;
}
