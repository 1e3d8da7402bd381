import type { StdioOptions } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Environment } from '../classify/types';
import type { HomePaths } from '../home/paths';

/** A pid is reused; with its start time it names one process. */
export interface ProcessId {
  pid: number;
  start: number;
}

/** What is cheap to read, and is read on every call. */
export interface ProcessStatus extends ProcessId {
  parent: number;
  session: number;
  name: string;
  /** Starts with the pid. Changes when the process runs another program, so that its `ProcessImage` can be remembered. */
  imageId: string;
  hasTerminal: boolean;
  inForeground: boolean;
}

/** The program that a process runs, and how it was started. */
export interface ProcessImage {
  /** Absent when the system hides it, as for another user's process. */
  executable?: string;
  argv: string[];
  env: Environment;
  cwd?: string;
  privileged: boolean;
  /** Who signed the running code, and the other program that macOS holds responsible for it. */
  macos?: { signer?: string; responsible?: ProcessImage };
}

export interface Keyring {
  get(service: string, account: string): Promise<string | undefined>;
  set(service: string, account: string, value: string): Promise<void>;
  delete(service: string, account: string): Promise<void>;
}

/** Seals a short text so that only this user on this machine can open it, with nobody present. */
export interface MachineSeal {
  seal(text: string): Promise<string>;
  open(sealed: string): Promise<string>;
}

export interface Listener {
  close(): void;
}

/** All that differs by operating system, but for the desktop: see `desktop-types.ts`. */
export interface Platform {
  /** Undefined once the process has ended. */
  status(pid: number): ProcessStatus | undefined;
  image(pid: number): ProcessImage;
  /** Each process comes before its own children are looked up. */
  tree(pid: number): Iterable<number>;
  /** Newest first, as far as pids tell. */
  allProcesses(): number[];
  /** A caller's variables under the names that the rest of the code reads. */
  environment(given: Environment): Environment;
  /** One spelling for each file, with forward slashes. */
  comparablePath(path: string): string;

  /** Makes this process the home's one agent. */
  listen(paths: HomePaths, serve: (socket: Socket) => void): Listener;
  /** What an agent's successor inherits after its three streams. */
  handedDown: Exclude<StdioOptions, string>;
  /** Rejects with ENOENT or ECONNREFUSED when no agent listens. */
  connect(paths: HomePaths): Promise<Socket>;
  /** Returns only on failure, with its cause. */
  replaceProcess(argv: string[], changes?: Environment): string;

  /** The pid behind a local socket, if it is this user's and visible from here. */
  socketPeer(socket: Socket): number | undefined;
  /** Which of these processes opened a loopback connection. */
  loopbackPeer(socket: Socket, candidates: Iterable<number>): number | undefined;
  /** Whether this user opened it. It searches no process. */
  isOwnLoopback(socket: Socket): boolean;

  /** Children inherit a mark and can only lower it, so a lower one means less trust. Infinity is none. */
  markOf(pid: number): number;
  setMark(pid: number, mark: number): void;

  /** Lets everything else on the machine go before the calling thread. */
  lowerThreadPriority(): void;
  /** Shuts other processes of this user out of this one. */
  forbidInspection(): void;
  /** A folder in memory, for the files of a run that must read a credential. */
  volatileFolder(): string;
  /** Folders that only an administrator can write. */
  trustedPath: string;
  /** Where a system may keep its CA certificates. The first that has any counts. */
  authorityBundles: string[];
  maxSocketPathBytes: number;
  keyring(env: Environment): Keyring;
  machineSeal: MachineSeal;
  /** For `cw doctor`: which runs are sealed, and what the harness mark is and holds against. */
  protection: { sealed: string; mark: string };
}
