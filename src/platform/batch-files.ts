import { buildFile } from './addon';
import { isWindows } from './choose';

export const isBatchFile = (program: string): boolean => isWindows && /\.(cmd|bat)$/i.test(program);

/** What to give `spawn`. Node starts no batch file without a shell. The runner does, with its arguments intact. */
export function startable(program: string, args: string[]): [file: string, args: string[]] {
  return isBatchFile(program) ? [buildFile('cw-runner.exe'), ['--run', program, ...args]] : [program, args];
}
