import { fork } from 'node:child_process';
import { join } from 'node:path';
import { thisBuild } from '../src/cli/build';
import { CwError } from '../src/diagnostics/error';
import { errorIn } from '../src/protocol/error-frame';
import type { ErrorFrame } from '../src/protocol/frames';
import type { ScanReport, ScanRequest } from '../src/scan/types';

export type ScanOutcome = { report: ScanReport } | ErrorFrame;

/** A whole scan in a process of its own, so that the agent neither waits nor grows. `request.env` is only read. */
export function scanApart(
  request: ScanRequest,
  { signal, dir = thisBuild().dir }: { signal?: AbortSignal; dir?: string } = {},
): Promise<ScanReport> {
  return new Promise((resolve, reject) => {
    const child = fork(join(dir, 'scan.mjs'), { env: {}, execArgv: [], stdio: 'ignore', signal });
    child.on('message', (outcome: ScanOutcome) =>
      'report' in outcome ? resolve(outcome.report) : reject(errorIn(outcome)),
    );
    child.on('error', reject);
    child.on('close', () => reject(new CwError('CW_INTERNAL', 'the scan ended without a report')));
    child.send(request);
  });
}
