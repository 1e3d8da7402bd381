import { loadAddon } from '../addon';

export interface RegistryText {
  text: string;
  /** Whether `%NAME%` in it stands for a variable. */
  expands: boolean;
}

/** `rust-runner/system/src/windows`. */
interface SystemCalls {
  servePipe(id: string, onClient: (client: { fd: number; pid?: number }) => void): string;
  openPipe(addressFile: string): number | 'ENOENT' | 'EACCES';
  holdLock(path: string, patienceMs: number): boolean;
  forbidInspection(): void;
  lowerThreadPriority(): void;

  processStatus(pid: number): { parent: number; start: number; executable: string; hasConsole: boolean } | null;
  processParameters(pid: number): { argv: string[]; environment: string; cwd: string } | null;
  processList(): [pid: number, parent: number][];
  loopbackClient(clientPort: number, serverPort: number, isIpv6: boolean): number | null;

  markProcess(pid: number, name: string): void;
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

const FOLDERS = { startMenu: 0x02, documents: 0x05, windows: 0x24, system: 0x25, programs: 0x26, programs32: 0x2a };

/** From the system, since a caller can set the variables that name these. */
export const knownFolder = (name: keyof typeof FOLDERS): string => system().knownFolder(FOLDERS[name]);
