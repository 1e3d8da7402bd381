import { closeSync, openSync } from 'node:fs';
import { callIfRunning } from '../cli/client';
import { errnoOf } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';

export interface GuardStatus {
  guarded: boolean;
  confined: boolean;
  harness: string | null;
}

/** As it is for a confined program. */
export function isVaultClosed({ vault }: HomePaths): boolean {
  try {
    closeSync(openSync(vault, 'r'));
    return false;
  } catch (error) {
    return errnoOf(error) === 'EACCES' || errnoOf(error) === 'EPERM';
  }
}

/** By this process's ancestors, and by trying. A variable alone proves neither. */
export async function guardStatus(paths: HomePaths): Promise<GuardStatus> {
  const harness = (await callIfRunning(paths, 'guard.status', {}))?.harness ?? null;
  return { guarded: harness !== null, confined: harness !== null && isVaultClosed(paths), harness };
}

export function statusLine({ harness, confined }: GuardStatus): string {
  if (!harness) return 'This shell is not guarded. `cw run HARNESS` starts a harness that is.';
  return `This shell is guarded${confined ? ' and' : ', but not'} confined, under ${harness}.`;
}
