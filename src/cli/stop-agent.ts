import { setTimeout as sleep } from 'node:timers/promises';
import { CwError } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { isAlive, platform } from '../platform';
import { callIfRunning } from './client';

const POLL_MS = 10;
const PATIENCE_MS = 15_000;

/** Returns once the agent's process is gone. False when none ran. */
export async function stopAgent(paths: HomePaths): Promise<boolean> {
  const status = await callIfRunning(paths, 'status', {});
  if (!status) return false;
  const agent = platform.status(status.pid);
  await callIfRunning(paths, 'stop', {});
  const deadline = Date.now() + PATIENCE_MS;
  while (agent && isAlive(agent)) {
    if (Date.now() > deadline) {
      throw new CwError('CW_INTERNAL', 'the agent agreed to stop but still runs', `End it with \`kill ${agent.pid}\`.`);
    }
    await sleep(POLL_MS);
  }
  return true;
}
