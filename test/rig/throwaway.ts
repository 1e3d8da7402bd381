import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from './tools';

/** Bundles the product's own `makeThrowawayHome` beside a link to the addon that it needs, and gives the path. */
export function throwawayModule(dir: string, dist: string) {
  const file = join(dir, 'throwaway.mjs');
  if (existsSync(file)) return file;
  const options = ['--bundle', '--platform=node', '--format=esm', '--log-level=error'];
  const esbuild = join(checkout, 'node_modules/.bin/esbuild');
  execFileSync(esbuild, ['src/home/throwaway.ts', ...options, `--outfile=${file}`], { cwd: checkout });
  symlinkSync(join(dist, 'system.node'), join(dir, 'system.node'));
  return file;
}
