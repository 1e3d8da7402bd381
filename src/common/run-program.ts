import { spawn } from 'node:child_process';
import type { Environment } from '../classify/types';
import { attempt } from '../diagnostics/error';
import { startable } from '../platform/batch-files';
import { isWindows } from '../platform/choose';

const TIME_LIMIT_MS = 10_000;
const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;

export interface RunOptions {
  env: Environment;
  cwd?: string;
  input?: string;
  /** Gives its standard error in the place of its output. */
  readsErrors?: boolean;
}

/**
 * A program's standard output, or undefined when it failed or ran past the limits. It gets a session of its own, so
 * that it cannot prompt on a terminal and whatever it started can be ended with it.
 */
export function outputOf(program: string, args: string[], options: RunOptions): Promise<string | undefined> {
  const { env, cwd = '/', input = '', readsErrors } = options;
  return new Promise((resolve) => {
    const child = spawn(...startable(program, args), {
      env,
      cwd,
      detached: !isWindows,
      windowsHide: true,
      stdio: readsErrors ? ['pipe', 'ignore', 'pipe'] : ['pipe', 'pipe', 'ignore'],
    });
    const output = (child.stdout ?? child.stderr)!;
    const chunks: Buffer[] = [];
    let size = 0;
    const finish = (succeeded: boolean): void => {
      clearTimeout(timer);
      output.destroy();
      resolve(succeeded ? Buffer.concat(chunks).toString() : undefined);
    };
    // A daemon that the program left behind may hold the pipe open: then the output counts and the daemon stays.
    const giveUp = (): void => {
      if (child.exitCode === null && child.pid)
        attempt(() => process.kill(isWindows ? child.pid! : -child.pid!, 'SIGKILL'));
      finish(child.exitCode === 0 && size <= MAX_OUTPUT_BYTES);
    };
    const timer = setTimeout(giveUp, TIME_LIMIT_MS);
    output.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) giveUp();
    });
    child.on('error', () => finish(false)).on('close', (status) => finish(status === 0));
    child.stdin!.on('error', () => undefined).end(input);
  });
}
