import { join } from 'node:path';
import type { Environment } from '../../classify/types';
import { isWindows } from '../choose';

/** Without these, programs find neither the system nor the user's folders. */
export const WINDOWS_BASICS =
  /^(SYSTEM(ROOT|DRIVE)|WINDIR|USER(PROFILE|NAME)|(LOCAL)?APPDATA|PROGRAMDATA|TE?MP|PATHEXT)$/;

/** Names have no letter case on Windows, so `Path` is read as `PATH`. Only Git Bash sets HOME. */
export function environment(given: Environment): Environment {
  const env: Environment = {};
  for (const [name, value] of Object.entries(given)) env[name.toUpperCase()] ??= value;
  if (!env.HOME && env.USERPROFILE) env.HOME = env.USERPROFILE;
  return env;
}

/** What makes a program take this folder for the user's. */
export function homeVariables(home: string): Environment {
  return { HOME: home, ...(isWindows && { USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home }) };
}

export function ghFolderOnWindows(env: Environment): string | undefined {
  return isWindows && !env.XDG_CONFIG_HOME && env.APPDATA ? join(env.APPDATA, 'GitHub CLI') : undefined;
}
