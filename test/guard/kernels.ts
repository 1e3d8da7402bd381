import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../rig/tools';

/** Each way to confine, with a machine on which `cw run` chooses it. */
export const KERNELS = [
  { by: 'bubblewrap and Landlock 9', landlock: 9, mounts: true },
  { by: 'bubblewrap and Landlock 6', landlock: 6, mounts: true },
  { by: 'bubblewrap and Landlock 2', landlock: 2, mounts: true },
  { by: 'bubblewrap', landlock: 0, mounts: true },
  { by: 'Landlock', landlock: 9, mounts: false },
];

/** One for each way in which the processes are arranged: in place, under a supervisor, and with no namespace. */
export const ARRANGEMENTS = [KERNELS[0], KERNELS[2], KERNELS[4]];

/** The words that start a command as on that machine. */
export function onKernel(world, { landlock, mounts }) {
  const library = join(world.root, `kernel-${landlock}-${mounts}.so`);
  const flags = ['-shared', '-fPIC', `-DLANDLOCK=${landlock}`, `-DNO_MOUNTS=${Number(!mounts)}`];
  if (!existsSync(library)) execFileSync('cc', [...flags, '-o', library, join(checkout, 'test/guard/kernel.c')]);
  // The tools may be in a checkout under /tmp, of which an older kernel shows only what a variable names.
  return ['env', `LD_PRELOAD=${library}`, `TOOLS=${checkout}:${realpathSync(join(checkout, '.cache/tools'))}`];
}

/** The gate would ask about any command that still had the preloaded library. */
export const shellUnder = (line, flags = []) => [
  'cw',
  'run',
  'claude',
  '--command',
  '/bin/sh',
  ...flags,
  '--',
  '-ec',
  `unset LD_PRELOAD\n${line}`,
];
export const python = (code) => `/usr/bin/python3 -c '${code}'`;
