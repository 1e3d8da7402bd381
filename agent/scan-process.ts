// dist/scan.mjs: one scan for `scanApart`, in a process that ends with it.
import { errorFrame } from '../src/protocol/error-frame';
import { scan } from '../src/scan/scan';
import type { ScanRequest } from '../src/scan/types';
import type { ScanMessage } from './scan-apart';

const PROGRESS_EVERY = 1000;

const send = (message: ScanMessage, then?: () => void): void =>
  void process.send?.(message, undefined, undefined, then);

process.once('message', (request: ScanRequest) => {
  const leave = (): void => process.disconnect();
  scan(request, (done, total) => done % PROGRESS_EVERY === 0 && send({ done, total })).then(
    (report) => send({ report }, leave),
    (error: unknown) => send(errorFrame(error), leave),
  );
});
