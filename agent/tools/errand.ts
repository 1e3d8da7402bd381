import { execFile } from 'node:child_process';
import type { Environment } from '../../src/classify/types';
import { startable } from '../../src/platform/batch-files';
import type { Call } from '../call';

/** Less than a shim waits, and long enough for a sign-in in the browser. */
const TIME_LIMIT_MS = 100_000;
const running = new Set<number>();

interface ErrandOptions {
  env: Environment;
  /** Gets its standard error as it comes. */
  onMessage?(text: string): void;
}

/** Runs a program that mints a credential for a request which is already approved. */
export function runErrand(program: string, args: string[], { env, onMessage }: ErrandOptions) {
  return new Promise<{ output: string; failure?: string }>((resolve) => {
    const options = { env, cwd: '/', timeout: TIME_LIMIT_MS, killSignal: 'SIGKILL', windowsHide: true } as const;
    const child = execFile(...startable(program, args), options, (error, output, messages) => {
      running.delete(child.pid ?? 0);
      resolve({
        output,
        failure: error ? messages.trim() || `it ended with ${error.signal ?? error.code}` : undefined,
      });
    });
    if (child.pid) running.add(child.pid);
    child.stdin?.end();
    if (onMessage) child.stderr?.on('data', onMessage);
  });
}

/** Such a program may need another tool's login, as kubectl's `aws eks get-token` does. */
export function isErrand({ caller }: Call): boolean {
  return caller.chain.some(({ pid }) => running.has(pid));
}
