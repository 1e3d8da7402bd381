import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, CwError } from '../src/diagnostics/error';
import type { HomePaths } from '../src/home/paths';
import { platform } from '../src/platform';
import { Agent } from './agent';
import { serve } from './transport';

/** Handed down by the runner, or by the agent that this one replaces. */
const LISTENER_FD = 3;
const LOCK_FD = 4;
const DRAIN_LIMIT_MS = 1000;

export async function startAgent(paths: HomePaths, build: string, isSuccessor: boolean): Promise<void> {
  platform.forbidInspection();
  // One bad request must not lock the vault on everyone else.
  process.on('uncaughtException', (error) => attempt(() => console.error(new Date(), error)));
  const key = isSuccessor ? await keyFromPredecessor() : undefined;
  const agent = new Agent(paths, build);
  if (key?.length) attempt(() => agent.store.open(key));
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void stop(agent));
  agent.listener = createServer((socket) => serve(agent, socket)).listen({ fd: LISTENER_FD, backlog: 1024 });
}

/** Says that this build has loaded, then waits until the old agent has written its last row and gone. */
function keyFromPredecessor(): Promise<Buffer> {
  process.stdout.write('ready');
  return buffer(process.stdin);
}

/** Lets the calls that have arrived finish, then exits. */
export async function stop(agent: Agent, lastAct?: (key: Buffer | undefined) => Promise<void>): Promise<void> {
  agent.listener?.close();
  agent.gate.clear(new CwError('CW_NO_AGENT', 'the agent was stopped while this command waited'));
  for (let waited = 0; waited === 0 || (agent.callsInFlight > 0 && waited < DRAIN_LIMIT_MS); waited += 5)
    await sleep(5);
  attempt(() => agent.desktop.save());
  agent.audit.close();
  agent.runs.endAll();
  await lastAct?.(agent.store.unlocked?.key);
  process.exit(0);
}

/**
 * Replaces this agent with the build in `dir`. The successor takes the same socket, lock and key, so no caller is
 * turned away and nobody has to unlock again. While a command or a card depends on this agent, it does nothing.
 */
export async function handOver(agent: Agent, { dir, node }: { dir: string; node: string }): Promise<boolean> {
  const isBusy = (): boolean => !agent.listener?.listening || agent.gate.inUse || agent.runs.inUse;
  if (isBusy()) return false;
  const successor = spawn(node, [join(dir, 'agent.mjs'), agent.paths.root, '--handover'], {
    env: {},
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit', LISTENER_FD, LOCK_FD],
  });
  const ready = once(successor.stdout!, 'data').then(() => true);
  const loaded = await Promise.race([ready, once(successor, 'exit').then(() => false)]).catch(() => false);
  if (!loaded || isBusy()) {
    successor.kill('SIGKILL');
    return false;
  }
  void stop(agent, (key) => new Promise((resolve) => successor.stdin!.write(key ?? '', () => resolve())));
  return true;
}
