import { execFile } from 'node:child_process';

export interface Finished {
  /** Null if it did not start, or was ended. */
  status: number | null;
  stdout: string;
  stderr: string;
  pid?: number;
}

export interface ToolOptions {
  /** What must not show in the list of processes. */
  input?: string;
  timeout?: number;
  signal?: AbortSignal;
}

/** Runs a program of macOS from the folder that not even root can change, with none of a caller's variables. */
export function runAppleTool(name: string, args: string[], { input, ...limits }: ToolOptions): Promise<Finished> {
  return new Promise((resolve) => {
    const options = { ...limits, env: {}, cwd: '/', killSignal: 'SIGKILL' } as const;
    const child = execFile(`/usr/bin/${name}`, args, options, (_error, stdout, stderr) =>
      resolve({ status: child.pid ? child.exitCode : null, stdout, stderr, pid: child.pid }),
    );
    child.stdin?.on('error', () => undefined).end(input);
  });
}
