import { loadAddon } from '../addon';

/** `rust-runner/system/src/macos.rs`. Null stands for a process that has ended, or that the system hides. */
export interface SystemCalls {
  peerToken(fd: number): Buffer | null;
  sysctl(name: number[], size: number): Buffer | null;
  processInfo(pid: number, flavor: number, size: number): Buffer | null;
  descriptorInfo(pid: number, fd: number, flavor: number, size: number): Buffer | null;
  signingInfo(pid: number, operation: number, size: number): Buffer | null;
  executableOf(pid: number): Buffer | null;
  folderOf(pid: number): string | null;
  sessionOf(pid: number): number;
  responsibleFor(pid: number): number;
}

export const system = (): SystemCalls => loadAddon() as SystemCalls;
