import type { Socket } from 'node:net';
import { attempt, CwError, toCwError } from '../src/diagnostics/error';
import { platform } from '../src/platform';
import { errorFrame } from '../src/protocol/error-frame';
import { MAX_REQUEST_BYTES, type ReplyFrame, type RequestFrame } from '../src/protocol/frames';
import type { Agent } from './agent';
import type { Call } from './call';
import { dispatch } from './methods';

const REQUEST_PATIENCE_MS = 10_000;
const NEWLINE = 0x0a;

/** Undefined when the caller hangs up first. Each side waits for the other, so nothing follows a line. */
function readLine(socket: Socket): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const onData = (chunk: Buffer): void => {
      const end = chunk.indexOf(NEWLINE);
      chunks.push(end < 0 ? chunk : chunk.subarray(0, end));
      size += chunk.length;
      if (end < 0 && size <= MAX_REQUEST_BYTES) return;
      socket.off('data', onData);
      if (size > MAX_REQUEST_BYTES) reject(new CwError('CW_LIMIT', `a request may hold ${MAX_REQUEST_BYTES >> 20} MB`));
      else resolve(attempt(() => JSON.parse(Buffer.concat(chunks).toString()) as unknown) ?? null);
    };
    if (socket.closed) resolve(undefined);
    socket.on('data', onData).once('close', () => resolve(undefined));
  });
}

function isRequest(frame: unknown): frame is RequestFrame {
  const { method, params, cwd, env } = (frame ?? {}) as Partial<RequestFrame>;
  const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
  const isText = (value: unknown): boolean => typeof value === 'string';
  return isText(method) && isText(cwd) && isObject(params) && isObject(env) && Object.values(env).every(isText);
}

export function serve(agent: Agent, socket: Socket): void {
  const send = (frame: ReplyFrame): void => {
    if (socket.writable) socket.write(`${JSON.stringify({ ...frame, build: agent.build })}\n`);
  };
  socket.on('error', () => undefined).setTimeout(REQUEST_PATIENCE_MS, () => socket.destroy());
  converse(agent, socket, send)
    .catch((error: unknown) => {
      if (toCwError(error).code === 'CW_INTERNAL') console.error(new Date(), error);
      send(errorFrame(error));
    })
    .finally(() => socket.setTimeout(REQUEST_PATIENCE_MS).end());
}

async function converse(agent: Agent, socket: Socket, send: (frame: ReplyFrame) => void): Promise<void> {
  const pid = platform.socketPeer(socket);
  const closed = new Promise<void>((resolve) => socket.once('close', () => resolve()));
  let finish: ((line: unknown) => Promise<unknown>) | undefined;
  agent.callsInFlight++;
  try {
    const frame = await readLine(socket);
    if (frame === undefined) return;
    if (!isRequest(frame)) throw new CwError('CW_PROTOCOL', 'the agent got a message that is not a request');
    if (pid === undefined) {
      throw new CwError('CW_SANDBOXED', 'the agent cannot see this process: it has another user or PID namespace');
    }
    socket.setTimeout(0);
    const { cwd, env } = frame;
    const afterwards: Call['afterwards'] = (action) => void (finish = action);
    send({ result: await dispatch({ agent, cwd, env, closed, afterwards, emit: send }, pid, frame) });
  } finally {
    agent.callsInFlight--;
  }
  if (finish) send({ result: await finish(await readLine(socket).catch(() => undefined)) });
}
