import { CwError } from '../diagnostics/error';

/** One bundle serves every system. Only the runner and the addon are built for each. */
export function forThisSystem<T>(choices: Partial<Record<NodeJS.Platform, T>>): T {
  const chosen = choices[process.platform];
  if (chosen) return chosen;
  const fix = 'docs/platforms.md lists the systems that it runs on.';
  throw new CwError('CW_USAGE', `CmdWarden does not run on ${process.platform}`, fix);
}
