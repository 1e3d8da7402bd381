import type { Socket } from 'node:net';
import { attempt, CwError, toCwError } from '../src/diagnostics/error';
import { platform } from '../src/platform';
import { errorFrame } from '../src/protocol/error-frame';
import { frameExcess, MAX_FOLDER_LENGTH } from '../src/protocol/frame-limits';
import { MAX_REQUEST_BYTES, type ReplyFrame, type RequestFrame } from '../src/protocol/frames';
import type { Agent } from './agent';
import type { Call } from './call';
import { boundHeapOnceBusy } from './heap';
import { dispatchForAccount } from './identity/account-call';
import { dispatch } from './methods';

const REQUEST_PATIENCE_MS = 10_000;
const NEWLINE = 0x0a;
/** For all requests together that have not fully arrived. */
const MAX_UNFINISHED = 512;
const MAX_UNFINISHED_BYTES = 4 * MAX_REQUEST_BYTES;
/** A surface that has stopped reading would keep every list of cards in memory. */
const MAX_UNREAD_BYTES = 4 * MAX_REQUEST_BYTES;

interface Unfinished {
  size: number;
  /** When it is late, by `performance.now`. */
  dueAt: number;
  refuse(error: CwError): void;
}

/** Oldest first. A real caller sends its request at once, so the oldest and the largest make way. */
const unfinished = new Set<Unfinished>();

let lateTimer: NodeJS.Timeout | undefined;

/** One timer for all, since nearly every request is there before one of its own could be set. */
function refuseLate(): void {
  lateTimer = undefined;
  for (const line of unfinished) {
    const left = line.dueAt - performance.now();
    if (left > 0) return void (lateTimer = setTimeout(refuseLate, left).unref());
    line.refuse(new CwError('CW_PROTOCOL', 'the request did not arrive in time'));
  }
}

function shedLoad(): void {
  const all = [...unfinished];
  const isTooLarge = all.reduce((sum, { size }) => sum + size, 0) > MAX_UNFINISHED_BYTES;
  if (!isTooLarge && all.length <= MAX_UNFINISHED) return;
  const [worst] = isTooLarge ? all.sort((a, b) => b.size - a.size) : all;
  worst?.refuse(new CwError('CW_LIMIT', 'too many requests are arriving at once'));
}

/** Null when it is not JSON. */
function parseLine(line: Buffer): unknown {
  return frameExcess(line) ?? attempt(() => JSON.parse(line.toString()) as unknown) ?? null;
}

/**
 * Undefined when the caller hangs up first. Each side waits for the other, so nothing follows a line.
 * A request is due at once; a later line comes when its command ends.
 */
function readLine(socket: Socket, isDue: boolean): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const settle = (value: unknown): void => {
      unfinished.delete(line);
      socket.off('data', onData).off('end', onEnd).off('close', onEnd);
      if (value instanceof CwError) reject(value);
      else resolve(value);
    };
    const line: Unfinished = { size: 0, dueAt: performance.now() + REQUEST_PATIENCE_MS, refuse: settle };
    const onEnd = (): void => settle(line.size > 0 ? null : undefined);
    const onData = (chunk: Buffer): void => {
      const end = chunk.indexOf(NEWLINE);
      chunks.push(end < 0 ? chunk : chunk.subarray(0, end));
      line.size += chunk.length;
      if (line.size > MAX_REQUEST_BYTES)
        settle(new CwError('CW_LIMIT', `a request may hold ${MAX_REQUEST_BYTES >> 20} MB`));
      else if (end < 0) shedLoad();
      else settle(parseLine(chunks.length > 1 ? Buffer.concat(chunks) : chunks[0]!));
    };
    if (socket.closed) return settle(undefined);
    socket.on('data', onData).on('end', onEnd).on('close', onEnd);
    if (!isDue) return;
    lateTimer ??= setTimeout(refuseLate, REQUEST_PATIENCE_MS).unref();
    if (unfinished.add(line).size > MAX_UNFINISHED) shedLoad();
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
    if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy();
    if (socket.writable) socket.write(`${JSON.stringify({ ...frame, build: agent.build })}\n`);
  };
  // A caller that has stopped sending has hung up, but can still be told that its request was cut short.
  socket.on('error', () => undefined).on('end', () => setImmediate(() => socket.writable && socket.end()));
  converse(agent, socket, send)
    // The system has the whole answer. Waiting for the caller to hang up would compete with the start of its tool.
    .then(() => socket.writableLength === 0 && socket.destroy())
    .catch((error: unknown) => {
      if (toCwError(error).code === 'CW_INTERNAL') console.error(new Date(), error);
      send(errorFrame(error));
    })
    .finally(() => {
      if (socket.destroyed) return;
      const timer = setTimeout(() => socket.destroy(), REQUEST_PATIENCE_MS);
      socket.once('close', () => clearTimeout(timer)).end();
    });
}

async function converse(agent: Agent, socket: Socket, send: (frame: ReplyFrame) => void): Promise<void> {
  const pid = platform.socketPeer(socket);
  const closed = new Promise<void>((resolve) => socket.once('close', () => resolve()));
  let finish: ((line: unknown) => Promise<unknown>) | undefined;
  boundHeapOnceBusy();
  agent.callsInFlight++;
  try {
    const frame = await readLine(socket, true);
    if (frame === undefined) return;
    if (!isRequest(frame)) throw new CwError('CW_PROTOCOL', 'the agent got a message that is not a request');
    if (frame.cwd.length > MAX_FOLDER_LENGTH) throw new CwError('CW_LIMIT', "the folder's path is too long");
    if (pid === undefined) {
      throw new CwError('CW_SANDBOXED', 'the agent cannot see this process: it has another user or PID namespace');
    }
    const [cwd, env] = [frame.cwd, platform.environment(frame.env)];
    const afterwards: Call['afterwards'] = (action) => void (finish = action);
    const context = { agent, cwd, env, closed, afterwards, emit: send };
    const account = platform.accounts?.otherAccountOf(socket);
    send({
      result: await (account ? dispatchForAccount(context, account, pid, frame) : dispatch(context, pid, frame)),
    });
  } finally {
    agent.callsInFlight--;
  }
  if (finish) send({ result: await finish(await readLine(socket, false).catch(() => undefined)) });
}
