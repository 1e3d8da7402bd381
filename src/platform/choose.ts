import { CwError } from '../diagnostics/error';

/** One bundle serves every system. Only the runner and the addon are built for each. */
export function forThisSystem<T>(choices: Partial<Record<NodeJS.Platform, T>>): T {
  const chosen = choices[process.platform];
  if (chosen) return chosen;
  throw new CwError('CW_UNSUPPORTED', `CmdWarden does not run on ${process.platform}`);
}

/** For the few places where Windows alone differs from every Unix. */
export const isWindows = process.platform === 'win32';

export const isMacos = process.platform === 'darwin';
