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
  /** Where a successor cannot take the queue over: new callers wait for it, or until the result is called. */
  holdCallers?(): Promise<() => void>;
  close(): void;
}

export interface Account {
  sid: string;
  name: string;
  /** Not a group, nor one of the system's own. */
  isUser: boolean;
}

/** Where a harness's sandbox can be another account. Each is named by its security identifier. */
export interface Accounts {
  own(): string;
  /** By its name or its identifier. `isLocal` asks this machine alone. */
  find(name: string, isLocal?: boolean): Account | undefined;
  /** Undefined for this user. It is asked once the request has arrived, and throws if the kernel does not tell. */
  otherAccountOf(socket: Socket): string | undefined;
  /** Opens the agent, and what a shim needs of the home, to these and no others. */
  admit(paths: HomePaths, sids: string[]): void;
  assertShareable(paths: HomePaths): void;
  /** Lets one account read the folder of its own run. */
  shareFolder(path: string, sid: string): void;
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

  /** The pid behind a local socket, if it is visible from here, and this user's or else told by `accounts`. */
  socketPeer(socket: Socket): number | undefined;
  /** Which of these processes opened a loopback connection. It is this user's, unless they are that account's. */
  loopbackPeer(socket: Socket, candidates: Iterable<number>, account?: string): number | undefined;
  /** Whether this user opened it. It searches no process. */
  isOwnLoopback(socket: Socket): boolean;
  accounts?: Accounts;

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
  /** In PEM, where a system keeps them in no file. It may fetch the usual ones only on demand. */
  storedAuthorities?(): string[];
  maxSocketPathBytes: number;
  keyring(env: Environment): Keyring;
  machineSeal: MachineSeal;
  /** For `cw doctor`: which runs are sealed, and what the harness mark is and holds against. */
  protection: { sealed: string; mark: string };
}
