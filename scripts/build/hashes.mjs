import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './project.mjs';

const INPUTS = [
  'src',
  'agent',
  'shims',
  'installers',
  'rust-runner',
  'scripts/build',
  'scripts/build.mjs',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
];
const CARGO_OUTPUT = join(root, 'rust-runner', 'target');

function stamps(path) {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat || path === CARGO_OUTPUT) return [];
  return stat.isDirectory()
    ? readdirSync(path).flatMap((name) => stamps(join(path, name)))
    : [`${path} ${stat.size} ${stat.ctimeMs}`];
}

/** Changes when any source does, or the Node that the code cache is made for. */
export function inputStamp() {
  const lines = [process.version, ...INPUTS.flatMap((input) => stamps(join(root, input)))];
  return createHash('sha256').update(lines.join('\n')).digest('hex');
}

/** What tells a whole build from one that is half unpacked. Homebrew rewrites the addons, so they do not count. */
export function sizeOf(folder) {
  const names = readdirSync(folder).filter((name) => !name.endsWith('.node'));
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
}

export function contentHash(folder) {
  const hash = createHash('sha256');
  for (const name of readdirSync(folder).sort()) hash.update(`${name}\0`).update(readFileSync(join(folder, name)));
  return hash.digest('hex').slice(0, 16);
}
