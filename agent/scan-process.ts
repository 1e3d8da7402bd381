// dist/scan.mjs: one scan for `scanApart`, in a process that ends with it.
import { errorFrame } from '../src/protocol/error-frame';
import { scan } from '../src/scan/scan';
import type { ScanRequest } from '../src/scan/types';
import type { ScanOutcome } from './scan-apart';

process.once('message', (request: ScanRequest) => {
  void scan(request)
    .then((report): ScanOutcome => ({ report }), errorFrame)
    .then((outcome) => process.send?.(outcome, undefined, undefined, () => process.disconnect()));
});
