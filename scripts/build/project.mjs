import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..', '..');
export const packageJson = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** A failure whose message says all there is to say. */
export class BuildError extends Error {}

/** Runs a program with its errors on show. Asynchronous, so that the build's lock stays fresh meanwhile. */
export async function run(program, args, options) {
  const [status] = await once(spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'], ...options }), 'close');
  if (status !== 0) throw new BuildError(`\`${program} ${args.join(' ')}\` failed.`);
}
