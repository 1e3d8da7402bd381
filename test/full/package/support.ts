import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@jest/globals';
import type { World } from '../../rig';
import { checkout } from '../../rig/tools';

/** Outside any world, with what a build needs: the registry, Rust and their caches. */
export async function npm(args: string[], { cwd = checkout, env = {} } = {}) {
  const own = Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_)|INIT_CWD)/.test(name));
  const options = { cwd, env: { ...Object.fromEntries(own), ...env }, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)('npm', args, options)).stdout;
}

/** Takes the rig's own copy of the package off PATH, and puts a prefix's programs there. */
export function usePrefix(world: World, prefix: string) {
  for (const name of ['cw', 'cmdwarden']) rmSync(join(world.bin, name));
  world.env.PATH = `${join(world.path(prefix), 'bin')}:${world.env.PATH}`;
  return world.path(prefix);
}

/** The tour, then a harness that reads freely and writes once the person approves. */
export async function expectMainJob(world: World) {
  expect(await world.cwJson('try')).toMatchObject({ answer: 'approved', created: 1 });
  world.login();
  await world.clone({ push: true });
  await world.harden();
  expect(world.filesHolding(world.github.token)).toEqual([]);
  const harness = await world.enroll(world.harness());
  await harness.ok('gh pr list && git fetch');
  const create = 'gh pr create -t Title -b Body';
  expect(await harness.sh(create)).toMatchObject({ status: 77 });
  await world.terminal.ok(['cw', 'approve', (await world.waitForCard(() => true)).id]);
  await harness.ok(create);
  expect(world.github.pullRequests).toHaveLength(1);
}
