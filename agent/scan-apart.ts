import { fork } from 'node:child_process';
import { join } from 'node:path';
import { thisBuild } from '../src/cli/build';
import { CwError } from '../src/diagnostics/error';
import { errorIn } from '../src/protocol/error-frame';
import type { ErrorFrame } from '../src/protocol/frames';
import type { OnProgress, ScanReport, ScanRequest } from '../src/scan/types';

export type ScanMessage = { done: number; total?: number } | { report: ScanReport } | ErrorFrame;

/** A whole scan in a process of its own, so that the agent neither waits nor grows. `request.env` is only read. */
export function scanApart(
  request: ScanRequest,
  { onProgress, signal, dir = thisBuild().dir }: { onProgress?: OnProgress; signal?: AbortSignal; dir?: string } = {},
): Promise<ScanReport> {
  return new Promise((resolve, reject) => {
    const child = fork(join(dir, 'scan.mjs'), { env: {}, execArgv: [], stdio: 'ignore', signal });
    child.on('message', (message: ScanMessage) => {
      if ('report' in message) resolve(message.report);
      else if ('error' in message) reject(errorIn(message));
      else onProgress?.(message.done, message.total);
    });
    child.on('error', reject);
    child.on('close', () => reject(new CwError('CW_INTERNAL', 'the scan ended without a report')));
    child.send(request);
  });
}
