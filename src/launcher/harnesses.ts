import type { Environment } from '../classify/types';
import { PROFILES } from '../harnesses/profiles';
import type { Harness } from '../harnesses/types';

export type { Harness };

export const ANY_AGENT: Harness = {
  id: 'agent',
  name: 'An AI agent',
  programs: [],
  folders: [],
  markers: ['AI_AGENT'],
};
export const HARNESSES: readonly Harness[] = [...PROFILES, ANY_AGENT];

/** The agent that lives in this editor. */
export function harnessOfEditor(name: string): Harness | undefined {
  return PROFILES.find(({ editor }) => editor === name);
}

export function harnessAt(path: string, name: string): Harness | undefined {
  return HARNESSES.find(
    ({ programs, folders }) => programs.includes(name) || folders.some((part) => path.includes(part)),
  );
}

export function harnessMarkedIn(env: Environment): Harness | undefined {
  return HARNESSES.find(({ markers }) => markers.some((marker) => env[marker]));
}
