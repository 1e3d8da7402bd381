import { loadAddon } from '../addon';

/** `rust-runner/system`. */
interface SystemCalls {
  socketPeer(fd: number): { pid: number; uid: number } | null;
  lockLimit(pid: number): number | null;
  setLockLimit(pid: number, value: number): boolean;
  loopbackClient(clientPort: number, serverPort: number, isIpv6: boolean): { inode: number; uid: number } | null;
}

export const system = (): SystemCalls => loadAddon() as SystemCalls;
