import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Build } from '../src/cli/build';
import { attempt, CwError } from '../src/diagnostics/error';
import type { HomePaths } from '../src/home/paths';
import { platform } from '../src/platform';
import { isWindows } from '../src/platform/choose';
import { Agent } from './agent';
import { sweepPrivateFolders } from './runs/private-folder';
import { hintPath } from './console/hint';
import { syncSshSocket } from './ssh/listener';
import { serve } from './transport';

const DRAIN_LIMIT_MS = 2000;
const POLL_MS = 5;
const LOAD_LIMIT_MS = 10_000;
const RETRY_MS = 2000;
/** How long a session grant, an old card or an open `cw gate` can put off an upgrade. */
const GRACE_MS = 60 * 60_000;

let isEnding = false;
let retry: NodeJS.Timeout | undefined;

export async function startAgent(paths: HomePaths, build: string, isSuccessor: boolean): Promise<void> {
  platform.forbidInspection();
  const key = isSuccessor ? await keyFromPredecessor() : undefined;
  // After a handover they may be in use.
  if (!isSuccessor) attempt(() => sweepPrivateFolders(paths));
  const agent = new Agent(paths, build);
  if (key?.length) attempt(() => agent.store.open(key));
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void stop(agent));
  agent.listener = platform.listen(paths, (socket) => serve(agent, socket));
  // One bad request must not lock the vault on everyone else. Only now: an agent that cannot listen must end.
  process.on('uncaughtException', (error) => attempt(() => console.error(new Date(), error)));
  attempt(() => syncSshSocket(agent));
  attempt(() => exitWithSocket(agent));
  void agent.broker.proxy.resume();
  if (existsSync(hintPath(paths))) (await import('./console/console')).consoleOf(agent).resume().catch(console.error);
}

/** Without its socket nobody could reach or stop this agent, and its lock would keep out the next. */
function exitWithSocket(agent: Agent): void {
  const inode = (): number | undefined => attempt(() => statSync(agent.paths.socket).ino);
  const own = inode();
  watch(agent.paths.run, () => {
    if (isEnding || inode() === own) return;
    agent.audit.close();
    agent.runs.endAll();
    process.exit(0);
  });
}

/** Says that this build has loaded, then waits until the old agent has written its last row and gone. */
function keyFromPredecessor(): Promise<Buffer> {
  process.stdout.write('ready');
  return buffer(process.stdin);
}

async function waitUntil(isDone: () => boolean): Promise<void> {
  for (let waited = 0; waited < DRAIN_LIMIT_MS && !isDone(); waited += POLL_MS) await sleep(POLL_MS);
}

/** Lets the calls that have arrived finish, and leaves everything on disk. */
async function windUp(agent: Agent): Promise<void> {
  agent.gate.clear(new CwError('CW_NO_AGENT', 'the agent was stopped while this command waited'));
  let quietPolls = 0;
  await waitUntil(() => (quietPolls = agent.callsInFlight > 0 ? 0 : quietPolls + 1) > 2);
  attempt(() => agent.desktop.save());
  attempt(() => agent.store.unlocked?.rescue());
  agent.audit.close();
  agent.runs.endAll();
}

export async function stop(agent: Agent): Promise<void> {
  if (isEnding) return;
  isEnding = true;
  // Closing the listener would cut off callers in its queue. This way they are served, and later ones start an agent.
  attempt(() => rmSync(agent.paths.socket));
  await windUp(agent).finally(() => process.exit(0));
}

/**
 * Replaces this agent with that build. The successor takes the same socket, lock and key, so no caller is turned away
 * and nobody has to unlock again. While something depends on this agent it returns false, and tries again by itself.
 * `ownCalls` is how many of the calls in flight wait for this answer.
 */
export async function handOver(agent: Agent, build: Build, ownCalls = 1, since = Date.now()): Promise<boolean> {
  clearTimeout(retry);
  const isOverdue = Date.now() - since > GRACE_MS;
  const isNeeded = (): boolean =>
    isEnding ||
    agent.runs.inUse ||
    (isOverdue ? agent.gate.cards().some(({ state }) => state === 'waiting') : agent.gate.inUse);
  // A call in flight could still open a run or a card.
  const isFree = (): boolean => !isNeeded() && (isOverdue || agent.callsInFlight <= ownCalls);
  if (!isNeeded()) {
    const successor = await startSuccessor(agent, build);
    if (!successor) return false;
    await waitUntil(() => isFree() || isNeeded());
    const letIn = isFree() ? await agent.listener?.holdCallers?.() : undefined;
    if (isFree()) {
      isEnding = true;
      agent.listener?.close();
      void windUp(agent).finally(() => successor.takeOver(agent.store.unlocked?.key));
      return true;
    }
    if (!isEnding) letIn?.();
    successor.dismiss();
  }
  clearTimeout(retry);
  retry = setTimeout(() => void handOver(agent, build, 0, since), RETRY_MS);
  return false;
}

export async function loads(agent: Agent, build: Build): Promise<boolean> {
  const successor = await startSuccessor(agent, build);
  successor?.dismiss();
  return successor !== undefined;
}

/** Undefined when that build does not load. */
async function startSuccessor(agent: Agent, { dir, node }: Build) {
  const args = [join(dir, 'agent.mjs'), agent.paths.root, '--handover'];
  // The runner gives it a hidden console. With none, each git that it starts would open a window.
  const [program, ...lead] = isWindows ? [join(dir, 'cw-runner.exe'), '--run', node] : [node];
  const child = spawn(program, [...lead, ...args], {
    env: {},
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit', ...platform.handedDown],
  });
  const dismiss = (): void => {
    process.off('exit', dismiss);
    child.kill('SIGKILL');
  };
  const takeOver = (key: Buffer | undefined): void => {
    process.off('exit', dismiss);
    child.stdin!.write(key ?? '', () => process.exit(0));
  };
  process.on('exit', dismiss);
  const loaded = await Promise.race([
    once(child.stdout!, 'data').then(() => true),
    once(child, 'exit').then(() => false),
    sleep(LOAD_LIMIT_MS, false),
  ]).catch(() => false);
  return loaded ? { dismiss, takeOver } : void dismiss();
}
