import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { CwError, errnoOf, REFUSAL_EXIT } from '../diagnostics/error';
import { printable } from '../diagnostics/printable';
import type { HomePaths } from '../home/paths';
import { readOnlyHome } from '../home/read-only';
import type { Api } from '../protocol/api';
import type { EventFrame } from '../protocol/frames';
import { thisBuild, thisBuildId } from './build';
import { exchange, type Exchange, openSocket, type Outcome, sandboxed } from './connection';

const START_TIMEOUT_MS = 30_000;

function startAgent(paths: HomePaths): void {
  const { dir, node } = thisBuild();
  const { status } = spawnSync(join(dir, 'cw-runner'), ['--start-agent', paths.root, node], {
    stdio: 'ignore',
    timeout: START_TIMEOUT_MS,
  });
  if (status === REFUSAL_EXIT) throw sandboxed();
}

async function sendIfRunning(paths: HomePaths, request: Exchange): Promise<Outcome | undefined> {
  const socket = await openSocket(paths);
  const onEvent = (event: EventFrame): void => {
    if ('notice' in event) process.stderr.write(`${event.notice.trimEnd().split('\n').map(printable).join('\n')}\n`);
    request.onEvent?.(event);
  };
  if (!socket) return undefined;
  return exchange(socket, { ...request, onEvent }).catch((error: unknown) => {
    // A reset says that the agent ended with the request unread.
    if (/^(ECONNRESET|EPIPE)$/.test(errnoOf(socket.errored) ?? '') && socket.bytesRead === 0) return undefined;
    throw error;
  });
}

async function send(paths: HomePaths, request: Exchange): Promise<Outcome> {
  let outcome = await sendIfRunning(paths, request);
  if (outcome) return outcome;
  startAgent(paths);
  outcome = await sendIfRunning(paths, request);
  if (outcome) return outcome;
  throw (
    readOnlyHome(paths.run) ??
    new CwError(
      'CW_NO_AGENT',
      'the agent did not start',
      `Check that ${paths.root} is a folder that you can write, and see ${paths.log} for the cause.`,
    )
  );
}

function resultOf<M extends keyof Api>(outcome: Outcome): Api[M]['result'] {
  if ('error' in outcome) throw new CwError(outcome.error.code, outcome.error.message, outcome.error.fix);
  return outcome.result as Api[M]['result'];
}

/** Asks the agent, starting it if none runs. An agent of another build is asked to hand over to this one. */
export async function call<M extends keyof Api>(
  paths: HomePaths,
  method: M,
  params: Api[M]['params'],
  onEvent?: (event: EventFrame) => void,
  signal?: AbortSignal,
): Promise<Api[M]['result']> {
  const request = { method, params, onEvent, signal };
  const outcome = await send(paths, request);
  if (outcome.build === thisBuildId()) return resultOf<M>(outcome);
  // The agent may refuse, as it does for a harness. The old build then goes on serving.
  await sendIfRunning(paths, { method: 'upgrade', params: thisBuild() }).catch(() => undefined);
  const misunderstood = 'error' in outcome && outcome.error.code === 'CW_PROTOCOL';
  return resultOf<M>(misunderstood ? await send(paths, request) : outcome);
}

/** Never starts or replaces the agent. Undefined when none runs. */
export async function callIfRunning<M extends keyof Api>(
  paths: HomePaths,
  method: M,
  params: Api[M]['params'],
): Promise<Api[M]['result'] | undefined> {
  const outcome = await sendIfRunning(paths, { method, params });
  return outcome && resultOf<M>(outcome);
}
