import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { attempt, CwError, errnoOf } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { readOnlyHome } from '../home/read-only';
import { platform } from '../platform';
import type { Api } from '../protocol/api';
import { type ErrorFrame, type EventFrame, MAX_REQUEST_BYTES, type ReplyFrame } from '../protocol/frames';

/** The frame that ends a request. */
export type Outcome = (ErrorFrame | { result: unknown }) & { build?: string };

export interface Exchange {
  method: keyof Api;
  params: unknown;
  onEvent?: ((event: EventFrame) => void) | undefined;
  signal?: AbortSignal | undefined;
}

const QUICK_METHODS: (keyof Api)[] = ['status', 'stop', 'upgrade', 'whoami', 'requests', 'watch'];
const QUICK_SECONDS = 15;
/** Longer than a card waits for its answer. */
const PATIENT_SECONDS = 130;
const STUCK_FIX =
  'Try again. If it stays silent, ask the person to end its process; the next command starts a new one.';

export function sandboxed(): CwError {
  return new CwError('CW_SANDBOXED', 'a sandbox keeps this command from reaching the CmdWarden agent');
}

/** Undefined when no agent listens. */
export async function openSocket(paths: HomePaths): Promise<Socket | undefined> {
  try {
    return await platform.connect(paths);
  } catch (error) {
    const errno = errnoOf(error);
    if (errno === 'ENOENT' || errno === 'ECONNREFUSED') return undefined;
    if (errno === 'EPERM' || errno === 'EACCES') throw readOnlyHome(paths.run) ?? sandboxed();
    throw new CwError('CW_NO_AGENT', `the agent's socket ${paths.socket} cannot be reached (${errno})`);
  }
}

function requestLine({ method, params }: Exchange): string {
  // A folder that was deleted under the shell has no path.
  const cwd = attempt(() => process.cwd()) ?? '/';
  const line = `${JSON.stringify({ method, params, cwd, env: process.env })}\n`;
  if (Buffer.byteLength(line) <= MAX_REQUEST_BYTES) return line;
  throw new CwError('CW_LIMIT', `the request is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB`);
}

function parseFrame(line: string): ReplyFrame {
  const frame: unknown = attempt(() => JSON.parse(line));
  if (typeof frame === 'object' && frame !== null) return frame as ReplyFrame;
  throw new CwError('CW_PROTOCOL', "the agent's answer could not be read");
}

/** Sends one request and reads to its end. Fails when the agent goes away or stays silent. */
export function exchange(socket: Socket, request: Exchange): Promise<Outcome> {
  return new Promise<Outcome>((resolve, reject) => {
    const lost = (): void => reject(new CwError('CW_NO_AGENT', 'the agent stopped before it answered'));
    socket.setTimeout((QUICK_METHODS.includes(request.method) ? QUICK_SECONDS : PATIENT_SECONDS) * 1000);
    socket.on('timeout', () =>
      reject(new CwError('CW_NO_AGENT', 'the agent is running but does not answer', STUCK_FIX)),
    );
    socket.on('error', lost).on('close', lost);
    request.signal?.throwIfAborted();
    request.signal?.addEventListener('abort', () => reject(request.signal?.reason));
    const lines = createInterface({ input: socket });
    lines.on('error', lost).on('line', (line) => {
      try {
        const frame = parseFrame(line);
        if ('result' in frame || 'error' in frame) return resolve(frame);
        socket.setTimeout('cards' in frame ? 0 : PATIENT_SECONDS * 1000);
        request.onEvent?.(frame);
      } catch (error) {
        reject(error);
      }
    });
    socket.write(requestLine(request));
  }).finally(() => socket.destroy());
}
