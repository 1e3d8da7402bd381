import { existsSync } from 'node:fs';
import { runningPrograms } from '../doctor/processes';
import { programsOnPath } from '../harden/find-tool';
import { readLedger } from './config/ledger';
import { locate } from './lookup';
import type { Place } from './parts';
import { PROFILES } from './profiles';
import type { Profile } from './types';

export interface Found {
  profile: Profile;
  isRunning: boolean;
}

/** The ids of this user's running harnesses, and the names of their running editors. */
async function runningNames(): Promise<Set<string>> {
  const programs = (await runningPrograms())?.map(({ program }) => program) ?? [];
  return new Set(programs.flatMap(({ harness, role, name }) => harness?.id ?? (role === 'editor' ? name : [])));
}

/** Each harness that runs, is on PATH, or has a folder of settings that CmdWarden did not make. */
export async function detectHarnesses({ paths, env }: Place): Promise<Found[]> {
  const running = await runningNames();
  const { createdFolders } = readLedger(paths);
  return PROFILES.flatMap((profile) => {
    const { id, programs, editor = [] } = profile;
    const home = locate(profile, profile.home, env);
    const isRunning = [id, editor].flat().some((name) => running.has(name));
    const isOnPath = [programs, editor].flat().some((name) => programsOnPath(name, env.PATH).length > 0);
    return isRunning || isOnPath || (existsSync(home) && !createdFolders.includes(home)) ? { profile, isRunning } : [];
  });
}
