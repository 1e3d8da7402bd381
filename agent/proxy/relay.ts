import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { classOfMethod } from '../../src/classify/classes';
import { fromRaw } from '../../src/common/user-files';
import { CwError, toCwError } from '../../src/diagnostics/error';
import type { Agent } from '../agent';
import { Body, REPEATABLE_BYTES } from '../broker/body';
import { disguise, disguisedHeaders, hasBody, maskerFor, maskingFilters } from '../broker/echoes';
import { headOf, onwardHeaders, readableEncoding } from '../broker/headers';
import { routeTo } from '../broker/route';
import { type Call, silentCall, whenClosed } from '../call';
import { raiseAlarm, watchForCanaries } from '../canary/alarms';
import { authorize, recordRefusal } from '../pipeline';
import { release } from '../secrets/release';
import type { Client } from './client';
import { boundaryOf, readerFor } from './fields';
import { secretsBoundTo } from './hosts';
import { type Masks, answerMasks } from './masks';
import { assertBound, filled, placeholdersIn, type Use, usesOf } from './placeholders';
import { assertPlain, type Proxied, refusedRequest, requestFor } from './request';
import { joinWebSocket } from './websocket';

const REASON_HEADER = 'x-cmdwarden-reason';

/** One request to the placeholder proxy. */
export interface Passage {
  agent: Agent;
  client: Client;
  origin: URL;
  /** Path and query. */
  path: string;
  incoming: IncomingMessage;
  response: ServerResponse;
}

/** Stops a request in the midst of its reading, before its sender is known. */
class CanarySeen extends CwError {
  constructor(readonly canary: string) {
    super('CW_CANARY', 'the request holds a canary');
  }
}

/** read -> find the placeholders -> decide -> fill them in -> send -> mask the answer. */
export async function relay(passage: Passage): Promise<void> {
  const { agent, origin, incoming, response } = passage;
  const watch = watchForCanaries(agent, (canary) => {
    throw new CanarySeen(canary);
  });
  const body = new Body(incoming, watch);
  const over = new AbortController();
  response.once('close', () => response.writableFinished || over.abort());
  // An upgrade of the agent waits for it.
  agent.callsInFlight++;
  try {
    watch?.(Buffer.from(headOf(incoming)));
    const proxied = await read(passage, body);
    const { uses, values } = await decide(passage, proxied);
    await deliver(passage, { proxied, uses, values, body, signal: over.signal });
  } catch (error) {
    over.abort();
    if (!(error instanceof CanarySeen)) throw error;
    const call = await callOf(passage);
    audited(call, passage, () => raiseAlarm(call, error.canary, `a request to ${origin.host}`));
  } finally {
    agent.callsInFlight--;
    // A server may answer before it has read all, and a socket that nobody reads is never seen to close.
    if (!incoming.complete) over.abort();
    if (body.statedLength !== 0) body.discard().catch(() => undefined);
  }
}

/** A small body is always read. A large or endless one streams, unless its fields bear on the decision. */
async function read({ agent, origin, path, incoming }: Passage, body: Body): Promise<Proxied> {
  const { method = 'GET', headers } = incoming;
  const isWebSocket = (incoming as { upgrade?: boolean }).upgrade === true;
  const head = { origin, method, isWebSocket, path, headers: onwardHeaders(incoming), bodyFields: [] };
  delete head.headers[REASON_HEADER];
  const reader = headers['content-encoding'] ? undefined : readerFor(headers['content-type']);
  const mayHoldSecret = (): boolean =>
    !!agent.store.unlocked && secretsBoundTo(agent.store.unlocked, origin).some(({ bodyFields }) => bodyFields.length);
  // Frameworks take a `_method` field for the method. An upload is left alone.
  const mayNameMethod = (): boolean => !boundaryOf(headers['content-type']) && placeholdersIn(head).length > 0;
  if (!(body.statedLength <= REPEATABLE_BYTES || (reader && (mayHoldSecret() || mayNameMethod())))) return head;
  const raw = body.statedLength === 0 ? '' : (await body.peek(Infinity)).toString('latin1');
  return { ...head, body: raw, bodyFields: reader?.(raw) ?? [] };
}

async function callOf({ agent, client, incoming, response }: Passage): Promise<Call> {
  const { caller, cwd, env } = await client.sender();
  const reason = incoming.headers[REASON_HEADER];
  const CW_REASON = typeof reason === 'string' ? fromRaw(reason) : env.CW_REASON;
  return silentCall({ agent, caller, cwd, env: { CW_REASON }, closed: whenClosed(response) });
}

/** For a check that comes before the pipeline: its refusal gets a row too, and no card. */
function audited<T>(call: Call, passage: Passage, check: () => T): T {
  try {
    return check();
  } catch (error) {
    const request = refusedRequest(call, passage.incoming.method ?? 'GET', passage.origin.origin + passage.path);
    recordRefusal(request, { by: 'broker', target: { host: passage.origin.host } }, toCwError(error));
    throw error;
  }
}

/** The values that the request may carry. One without a placeholder needs no decision. */
async function decide(passage: Passage, proxied: Proxied): Promise<{ uses: Use[]; values: Map<string, string> }> {
  const { agent, origin } = passage;
  const values = new Map<string, string>();
  const placeholders = placeholdersIn(proxied);
  if (placeholders.length === 0) return { uses: [], values };
  if (!agent.store.unlocked) await agent.openVault({});
  const call = await callOf(passage);
  const uses = audited(call, passage, () => {
    const found = usesOf(placeholders, agent.store.vault.named, call.cwd);
    for (const use of found) assertBound(use, origin);
    if (found.length > 0) assertPlain(proxied.path);
    return found;
  });
  if (uses.length === 0) return { uses, values };
  await authorize(await requestFor(call, proxied, uses));
  for (const { name, secret } of uses) {
    // While the card waited, the name may have been saved anew, for another host.
    if (agent.store.vault.named.get(secret)?.createdAt !== secret.createdAt)
      throw new CwError('CW_RETRY', `${name} was changed while this request waited`);
    if (!values.has(name)) values.set(name, await release(call, secret));
  }
  return { uses, values };
}

interface Decided {
  proxied: Proxied;
  uses: Use[];
  values: Map<string, string>;
  body: Body;
  signal: AbortSignal;
}

async function deliver(passage: Passage, { proxied, uses, values, body, signal }: Decided): Promise<void> {
  const { agent, origin, incoming } = passage;
  const { method, isWebSocket } = proxied;
  // A one-time code is spent by now, and its digits could be any number's.
  const lasting = [...values].filter(([name]) => uses.some((use) => use.name === name && use.secret.kind !== 'totp'));
  // With a value at hand, a vault that has just been locked stops the request.
  const masks = answerMasks(values.size > 0 ? agent.store.vault : agent.store.unlocked, origin.host, lasting);
  const { headers, path, body: changed } = filled(proxied, uses, values);
  if (masks) headers['accept-encoding'] = readableEncoding(headers);
  if (isWebSocket) Object.assign(headers, { connection: 'Upgrade', upgrade: 'websocket' });
  if (masks) delete headers['sec-websocket-extensions'];
  const whole = changed ?? proxied.body;
  const answer = await agent.broker.upstream.send({
    origin,
    route: routeTo(origin, agent.desktop.env),
    method,
    path,
    headers,
    body: whole === undefined ? await body.content(0) : Buffer.from(whole, 'latin1'),
    repeatable: classOfMethod(method) === 'read',
    signal,
  });
  if (isWebSocket && answer.statusCode === 101) joinWebSocket(incoming.socket, answer, masks);
  else await reply(passage, answer, masks);
}

async function reply({ incoming, response }: Passage, answer: IncomingMessage, masks?: Masks): Promise<void> {
  const disguises = masks?.disguises ?? [];
  const headers = disguisedHeaders(answer, disguises);
  const writeHead = () =>
    response.writeHead(answer.statusCode ?? 502, disguise(answer.statusMessage ?? '', disguises), headers);
  // Most answers have come whole by now, and setting up streams for one costs more than all its checks.
  if (answer.complete && answer.readableLength > 0 && !headers['content-encoding']) {
    const whole = answer.read() as Buffer;
    const masker = masks && maskerFor(headers, masks.replacements);
    const shown = masker ? Buffer.concat([masker.write(whole), masker.end()]) : whole;
    answer.resume();
    headers['content-length'] = String(shown.length);
    return void writeHead().end(shown);
  }
  const filters = masks && hasBody(incoming, answer) ? maskingFilters(answer, headers, masks.replacements) : [];
  writeHead();
  // A stream's first event may be long in coming.
  if (answer.readableLength === 0) response.flushHeaders();
  await pipeline([answer, ...filters, response]);
}
