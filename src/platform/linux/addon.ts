import { fileURLToPath } from 'node:url';

/** `rust-runner/system`. */
interface SystemCalls {
  socketPeer(fd: number): { pid: number; uid: number } | null;
  forbidInspection(): void;
  replaceProcess(argv: string[]): string;
  lockLimit(pid: number): number | null;
  setLockLimit(pid: number, value: number): boolean;
  loopbackClient(clientPort: number, serverPort: number, isIpv6: boolean): { inode: number; uid: number } | null;
}

let loaded: SystemCalls | undefined;

/** A file beside the running bundle. */
export function buildFile(name: string): string {
  return fileURLToPath(new URL(name, import.meta.url));
}

export function system(): SystemCalls {
  if (!loaded) {
    const addon = { exports: {} };
    process.dlopen(addon, buildFile('system.node'));
    loaded = addon.exports as SystemCalls;
  }
  return loaded;
}

/** Returns only on failure, with its cause. */
export function replaceProcess(argv: string[]): string {
  return system().replaceProcess(argv);
}
