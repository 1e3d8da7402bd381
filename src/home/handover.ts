// On Windows a successor cannot take its agent's pipe over, and a caller that came between the two would be cut off.
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { attempt } from '../diagnostics/error';
import type { HomePaths } from './paths';

/** After this long the successor has failed, and a caller starts an agent of its own. */
const LIMIT_MS = 10_000;
const POLL_MS = 20;

const signOf = ({ run }: HomePaths): string => join(run, 'handover');

export const beginHandover = (paths: HomePaths): void => attempt(() => writeFileSync(signOf(paths), ''));
export const endHandover = (paths: HomePaths): void => attempt(() => rmSync(signOf(paths), { force: true }));

export async function afterHandover(paths: HomePaths): Promise<void> {
  const age = (): number => Math.abs(Date.now() - (attempt(() => statSync(signOf(paths)).mtimeMs) ?? 0));
  while (age() < LIMIT_MS) await pause(POLL_MS);
}
