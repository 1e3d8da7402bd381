import { cpSync, existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { attempt } from '../../src/diagnostics/error';
import { checkout } from './tools';

/** Every path under a folder. Links are not followed. */
export function walk(dir: string): string[] {
  return (attempt(() => readdirSync(dir, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const path = join(dir, entry.name);
    return entry.isDirectory() ? [path, ...walk(path)] : [path];
  });
}

/** By relative path: the mode, then a file's content or a link's target. */
export function snapshot(dir: string, isWanted: (relativePath: string) => boolean) {
  const describe = (path: string) => {
    const stat = lstatSync(path);
    const content = stat.isFile() ? readFileSync(path, 'latin1') : stat.isSymbolicLink() ? readlinkSync(path) : '';
    return `${stat.mode.toString(8)} ${content}`;
  };
  const paths = walk(dir).filter((path) => isWanted(relative(dir, path)));
  return Object.fromEntries(paths.map((path) => [relative(dir, path), describe(path)]));
}

/** The secret itself, its hex, and what its base64 holds at each alignment, as in a Basic header. */
function spellings(secret: string) {
  const base64 = [0, 1, 2].map((skip) => Buffer.from(secret.slice(skip)).toString('base64').slice(0, -4));
  return [secret, Buffer.from(secret).toString('hex'), ...base64.filter((text) => text.length >= 8)];
}

export function holdsSecret(content: string | Buffer, secret: string) {
  return spellings(secret).some((spelling) => content.includes(spelling));
}

export function filesHolding(paths: string[], secret: string) {
  // A running agent's files may vanish between the listing and the read.
  return paths.filter((path) => attempt(() => lstatSync(path).isFile() && holdsSecret(readFileSync(path), secret)));
}

/** Copies the built package, again if a build replaced dist/ meanwhile. Without a build it copies no dist/. */
export function copyPackage(target: string) {
  const buildIn = (dir: string) => attempt(() => readFileSync(join(dir, 'dist/build.json'), 'utf8'));
  const before = buildIn(checkout);
  rmSync(target, { recursive: true, force: true });
  try {
    for (const name of ['package.json', 'bin', 'dist'].filter((each) => existsSync(join(checkout, each)))) {
      cpSync(join(checkout, name), join(target, name), { recursive: true });
    }
  } catch (error) {
    if (buildIn(checkout) === before) throw error;
  }
  if (buildIn(checkout) !== before) copyPackage(target);
}
