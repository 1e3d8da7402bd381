import { execFile } from 'node:child_process';
import type { Environment } from '../classify/types';

export interface GitOptions {
  cwd: string;
  /** The caller's environment. Only what locates config and objects is passed on. */
  env: Environment;
  input?: string | Buffer;
  timeoutMs?: number;
}

export interface GitResult {
  /** git's exit status, `NOT_STARTED` or `CUT_SHORT`. */
  status: number;
  stdout: Buffer;
}

export const NOT_STARTED = 127;
/** It ran out of time, printed too much or died of a signal. */
export const CUT_SHORT = 137;

/** Git for Windows knows it by this name too, and not by Node's. */
const devNull = '/dev/null';
const TIMEOUT_MS = 5000;
const MAX_OUTPUT = 32 << 20;

const PASSED_ON =
  /^(HOME|XDG_CONFIG_HOME|GIT_CONFIG_\w+|GIT_(DIR|WORK_TREE|COMMON_DIR|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM))$/;

/** Variables beat config, so neither the caller nor the repository can undo these. */
const FIXED_ENVIRONMENT = {
  LC_ALL: 'C',
  GIT_ALLOW_PROTOCOL: '',
  GIT_NO_LAZY_FETCH: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_GRAFT_FILE: devNull,
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GIT_TRACE2: '0',
  GIT_TRACE2_EVENT: '0',
  GIT_TRACE2_PERF: '0',
};

/** A commit graph, like a graft or a replacement, can give a commit parents that it does not have. */
const FIXED_CONFIG = ['core.fsmonitor=false', `core.hooksPath=${devNull}`, 'core.commitGraph=false'];

export function passedOn(env: Environment): [name: string, value: string | undefined][] {
  return Object.keys(env)
    .filter((name) => PASSED_ON.test(name))
    .map((name) => [name, env[name]]);
}

/**
 * Runs the real git in a folder and with config that an untrusted caller controls. It never rejects.
 * Use it for plumbing that only reads: other commands can start filters, diff drivers and hooks that config declares.
 */
export function runGit(git: string, args: string[], options: GitOptions): Promise<GitResult> {
  const settings = {
    cwd: options.cwd,
    env: { ...Object.fromEntries(passedOn(options.env)), ...FIXED_ENVIRONMENT },
    encoding: 'buffer',
    timeout: options.timeoutMs ?? TIMEOUT_MS,
    killSignal: 'SIGKILL',
    maxBuffer: MAX_OUTPUT,
  } as const;
  const fixed = ['--no-pager', ...FIXED_CONFIG.flatMap((setting) => ['-c', setting])];
  return new Promise<GitResult>((resolve) => {
    const child = execFile(git, [...fixed, ...args], settings, (error, stdout) => {
      if (!error || typeof error.code === 'number') resolve({ status: Number(error?.code ?? 0), stdout });
      else resolve({ status: child.pid === undefined ? NOT_STARTED : CUT_SHORT, stdout: Buffer.alloc(0) });
    });
    // git may exit before it has read its input, and its status then says why.
    child.stdin?.on('error', () => undefined).end(options.input);
  }).catch(() => ({ status: NOT_STARTED, stdout: Buffer.alloc(0) }));
}
