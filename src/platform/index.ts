import { forThisSystem } from './choose';
import { linux } from './linux';
import { macos } from './macos';
import type { Platform, ProcessId } from './types';
import { windows } from './windows';

export const platform = forThisSystem<Platform>({ darwin: macos, linux, win32: windows });

export function isAlive({ pid, start }: ProcessId): boolean {
  return platform.status(pid)?.start === start;
}

export function isSameProcess(a: ProcessId, b: ProcessId): boolean {
  return a.pid === b.pid && a.start === b.start;
}
