import { hostname } from 'node:os';
import { loadAddon } from '../addon';
import type { Account } from '../types';

export interface RegistryText {
  text: string;
  /** Whether `%NAME%` in it stands for a variable. */
  expands: boolean;
}

/** `rust-runner/system/src/windows`. */
interface SystemCalls {
  servePipe(id: string, rules: string, onClient: (client: { fd: number; pid?: number }) => void): string;
  setPipeRules(rules: string): void;
  pipeUser(fd: number): string;
  openPipe(root: string): number | 'ENOENT' | 'EACCES';
  holdLock(path: string, patienceMs: number): boolean;
  lowerThreadPriority(): void;

  ownUser(): string;
  findAccount(nameOrSid: string): Account | null;
  fileRules(path: string): string;
  setFileRules(path: string, rules: string): void;
  setProcessRules(rules: string): void;
  trustedRoots(): Buffer[];

  processStatus(
    pid: number,
  ): { parent: number; start: number; name: string; executable: string; hasConsole: boolean } | null;
  processParameters(pid: number): { argv: string[]; environment: string; cwd: string } | null;
  processList(): [pid: number, parent: number, start: number][];
  processUser(pid: number): string | null;
  loopbackClient(clientPort: number, serverPort: number, isIpv6: boolean): number | null;

  markProcess(pid: number, name: string, rules: string): void;
  adoptMark(name: string): void;
  isMarked(pid: number): boolean;

  readCredential(target: string): string | null;
  writeCredential(target: string, account: string, value: string): void;
  deleteCredential(target: string): boolean;

  readRegistry(key: string, name: string, ofMachine: boolean): RegistryText | null;
  writeRegistry(key: string, name: string, value: RegistryText | undefined): void;
  knownFolder(id: number): string;
  writeShortcut(path: string, program: string, args: string): void;

  hasDesktop(): boolean;
  showDialog(
    dialog: { title: string; lines: string[]; columns: number; buttons: string[]; guardMs: number },
    onEnd: (button: number) => void,
  ): void;
  withdrawDialog(): void;
  openTray(onClick: (key: string) => void): void;
  updateTray(pixels: Buffer, status: string, menu: { key: string; label: string }[]): boolean;
  showBalloon(summary: string, body: string): void;
  closeTray(): void;
}

export const system = (): SystemCalls => loadAddon() as SystemCalls;

let user: string | undefined;
export const ownUser = (): string => (user ??= system().ownUser());

const MAX_MACHINE_NAME = 15;

/** About a bare name that the machine does not have, Windows asks its domain, which may be out of reach. */
export function findAccount(name: string, isLocal = false): Account | undefined {
  return system().findAccount(isLocal ? `${hostname().slice(0, MAX_MACHINE_NAME)}\\${name}` : name) ?? undefined;
}

const FOLDERS = { startMenu: 0x02, documents: 0x05, windows: 0x24, system: 0x25, programs: 0x26, programs32: 0x2a };

/** From the system, since a caller can set the variables that name these. */
export const knownFolder = (name: keyof typeof FOLDERS): string => system().knownFolder(FOLDERS[name]);
