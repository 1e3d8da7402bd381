import { resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { userHome } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import { PROFILES } from './profiles';
import type { Profile } from './types';

export function findProfile(name: string): Profile | undefined {
  const wanted = name.trim().toLowerCase();
  return PROFILES.find(({ id, aliases }) => id === wanted || aliases.includes(wanted));
}

export function profileNamed(name: string): Profile {
  const profile = findProfile(name);
  if (profile) return profile;
  const known = PROFILES.map(({ id }) => id).join(', ');
  throw new CwError('CW_USAGE', `there is no harness named ${name}`, `Name one of: ${known}.`);
}

/** Where one of a profile's paths is on this machine. */
export function locate({ relocation }: Profile, path: string, env: Environment, project = '.'): string {
  if (!path.startsWith('~/')) return resolve(project, path);
  const moved = relocation && env[relocation.variable];
  const prefix = relocation?.replaces.find((each) => `${path}/`.startsWith(`${each}/`));
  return moved && prefix ? resolve(moved + path.slice(prefix.length)) : resolve(userHome(env), path.slice(2));
}
