import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { bundleStress } from '../../stress/bundle.mjs';

const LIMIT_MS = 600_000;
const program = bundleStress();

// It fails when an invariant is violated, or under sabotage when one is not.
test.concurrent.each([
  ['hold', [], '**no**'],
  ['are each seen to break under sabotage', ['--sabotage'], '| yes'],
])(
  'at a small scale the invariants of every stress scenario %s',
  async (_, flags, unwanted) => {
    const { stdout } = await promisify(execFile)(process.execPath, [program, '--scale', '0.005', ...flags]);
    expect(stdout.match(/^## /gm)).toHaveLength(8);
    expect(stdout).not.toContain(unwanted);
  },
  LIMIT_MS,
);
