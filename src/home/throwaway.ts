import { existsSync } from 'node:fs';
import { attempt } from '../diagnostics/error';
import { platform } from '../platform';
import { readJson, writeJson } from './files';
import type { HomePaths } from './paths';

/** Which processes a home's agent concerns itself with. It is sealed into the vault when that is made. */
export interface Horizon {
  /** Processes that started no later than this are neither launchers nor ever marked. */
  after: number;
  /** What this home marks a harness with. Anything above it counts as unmarked. */
  mark: number;
}

const WHOLE_MACHINE: Horizon = { after: -1, mark: 1_000_001 };

/**
 * Makes a new home blind to this process and all older ones, so that a tour can run under a harness without
 * meeting, or marking, it. It has no effect on a home that already has a vault.
 */
export function makeThrowawayHome(paths: HomePaths): void {
  const after = platform.status(process.pid)?.start ?? WHOLE_MACHINE.after;
  writeJson(paths.throwaway, { after, mark: Math.min(WHOLE_MACHINE.mark, platform.markOf(process.pid) - 1) });
}

/** Windows keeps a user's registry, profiles and Start Menu outside HOME, and such a home leaves them alone. */
export const isThrowaway = (paths: HomePaths): boolean => existsSync(paths.throwaway);

export function readHorizon(paths: HomePaths): Horizon {
  return { ...WHOLE_MACHINE, ...(attempt(() => readJson(paths.throwaway)) as Partial<Horizon> | undefined) };
}
