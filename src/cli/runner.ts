import { join } from 'node:path';
import { CwError } from '../diagnostics/error';
import { homeFromEnvironment } from '../home/paths';
import { platform } from '../platform';
import { thisBuild } from './build';

type Verb = 'inject' | 'print';

export function runnerCommand(verb: Verb, args: string[]): string[] {
  const { dir, node } = thisBuild();
  return [join(dir, 'cw-runner'), `--${verb}`, homeFromEnvironment().root, node, ...args];
}

/**
 * Turns this process into the runner, which serves the commands that hand out a secret. As a child of Node it would
 * have Node for its launcher, and signals would have to pass through that.
 */
export function becomeRunner(verb: Verb, args: string[]): never {
  const cause = platform.replaceProcess(runnerCommand(verb, args));
  throw new CwError('CW_NO_AGENT', `CmdWarden's runner does not start (${cause})`, 'Install CmdWarden again.');
}
