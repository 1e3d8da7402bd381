import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { CwError, toCwError } from '../../src/diagnostics/error';
import { decide } from '../../src/policy/decide';
import { Body, REPEATABLE_BYTES } from '../broker/body';
import { credential } from '../broker/credentials';
import { basicLogin, endToEnd, headOf, readableEncoding } from '../broker/headers';
import { reply } from '../broker/reply';
import { covers } from '../broker/scope';
import { assertNotBlocked, watchRun } from '../canary/alarms';
import { isPersonsOwnCommand, policyRefusal, questionOf, record, recordRefusal } from '../pipeline';
import { approveOnDemand } from '../runs/on-demand';
import type { Run } from '../runs/runs';
import { connectTo, send } from './send';
import type { Passage, Service, Swapped, Use } from './service';

export interface Arrival extends Pick<Passage, 'run' | 'origin' | 'path' | 'pid' | 'byTool'> {
  service: Service;
  incoming: IncomingMessage;
}

/** Throws unless the request is within what was approved for its run. */
async function checkScope({ run, byTool, method, origin, path }: Passage, wanted: Use['class']): Promise<void> {
  const { request } = run;
  const approved = request.inspection.class;
  if (request.administrative && byTool) return;
  const target = run.target ?? (await request.inspection.target());
  const question = { ...questionOf(request, target), class: wanted };
  const decision = decide(request.call.agent.store.policy, question, Date.now());
  if (decision.effect === 'deny' && !run.isErrand) throw policyRefusal(request, decision);
  // What the tool starts, such as an install script, was never on a card. It may only read.
  const isInside = byTool || approved === 'unknown';
  if (wanted === 'read' || (isInside && covers(approved, wanted))) return;
  const what = `${method} ${origin.host}${path.split('?')[0]}`;
  const isPersons = byTool && isPersonsOwnCommand(request.call) && !decision.rule;
  if (isPersons || (isInside && decision.effect === 'allow')) {
    const why = `${what}; ${isPersons ? "the tool sent it for the person's own command" : decision.why}`;
    return record(request, { by: 'broker', decision: 'allow', class: wanted, target, why });
  }
  const sender = isInside ? 'its' : `a program that ${request.tool} started may only read, so its`;
  const message = `this command was approved as ${approved}, and ${sender} ${wanted} request (${what}) was not sent`;
  throw new CwError('CW_SCOPE', message);
}

/** Tools word a proxy's answer badly, so the shim also prints the first refusal when the tool has ended. */
function noteFailure(run: Run, error: unknown): CwError {
  const failure = toCwError(error);
  if (!run.refusal) run.request.call.emit({ notice: failure.text });
  run.refusal ??= failure;
  return failure;
}

async function swap({ service, incoming, ...arrival }: Arrival, body: Body): Promise<Swapped | undefined> {
  const { run } = arrival;
  const { call } = run.request;
  const passage: Passage = { ...arrival, method: incoming.method ?? 'GET', headers: incoming.headers, body };
  let use: Use | undefined;
  try {
    watchRun(run, arrival.origin)?.(Buffer.from(headOf(incoming)));
    use = await service.use(passage);
    if (!use) return undefined;
    assertNotBlocked(call);
    await checkScope(passage, use.class);
  } catch (error) {
    recordRefusal(run.request, { by: 'broker', ...(use && { class: use.class }) }, toCwError(error));
    throw noteFailure(run, error);
  }
  try {
    await approveOnDemand(run, call);
    return await use.swap();
  } catch (error) {
    throw noteFailure(run, error);
  }
}

/** Names keep their case and repeated headers stay apart, since some services give both a meaning. */
function spelled({ rawHeaders, headersDistinct }: IncomingMessage, headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const names = rawHeaders.filter((_, index) => index % 2 === 0);
  const spelling = new Map(names.map((name) => [name.toLowerCase(), name]));
  const entries = Object.entries(headers).filter(([name, value]) => value !== undefined && name !== 'host');
  return Object.fromEntries(
    entries.map(([name, value]) => {
      const sent = headersDistinct[name] ?? [];
      return [spelling.get(name) ?? name, sent.length > 1 && sent.join(', ') === value ? sent : value];
    }),
  );
}

function headersToSend(incoming: IncomingMessage, swapped: Swapped = {}): IncomingHttpHeaders {
  const headers = { ...endToEnd(incoming.headers), ...swapped.headers };
  if (swapped.body) headers['content-length'] = String(swapped.body.length);
  else if (incoming.headers['transfer-encoding']) headers['transfer-encoding'] = 'chunked';
  // The answer is searched for the value, so it has to come in an encoding that the broker reads.
  if (swapped.rewrite) headers['accept-encoding'] = 'identity';
  else if (swapped.hidden && !swapped.isData) {
    headers['accept-encoding'] = readableEncoding(headers);
  }
  return spelled(incoming, headers);
}

async function answerWith(arrival: Arrival, response: ServerResponse, answer: IncomingMessage, swapped: Swapped = {}) {
  const { run, origin, path, incoming } = arrival;
  const { hidden = [], isData, rewrite } = swapped;
  const status = answer.statusCode ?? 502;
  if (rewrite) {
    const content = rewrite(await text(answer));
    return void response.writeHead(status, { 'content-type': answer.headers['content-type'] ?? '' }).end(content);
  }
  const [secret] = hidden[0] ?? [];
  if (!secret || (isData && status < 300)) {
    response.writeHead(status, answer.statusMessage, spelled(answer, endToEnd(answer.headers)));
    return pipeline(answer, response);
  }
  const user = basicLogin(incoming.headers.authorization)?.user;
  const disguises = hidden.flatMap(([real, placeholder]) => credential({ secret: real, placeholder, user }).disguises);
  const { agent } = run.request.call;
  const exchange = { agent, run, channel: 'relay' as const, pid: run.process.pid, origin, path, incoming, response };
  return reply(exchange, answer, { secret, header: '', disguises });
}

/** One request: read what it does -> check it -> swap the placeholder -> send -> mask the answer. */
export async function pass(arrival: Arrival, response: ServerResponse): Promise<void> {
  const { incoming, run } = arrival;
  const body = new Body(incoming, watchRun(run, arrival.origin));
  const over = new AbortController();
  response.once('close', () => over.abort());
  try {
    const swapped = await swap(arrival, body);
    const method = incoming.method ?? 'GET';
    const repeatable = method === 'GET' || method === 'HEAD';
    const answer = await send(arrival, swapped !== undefined, {
      method,
      repeatable,
      path: swapped?.path ?? arrival.path,
      headers: headersToSend(incoming, swapped),
      body: swapped?.body ?? (await body.content(repeatable ? REPEATABLE_BYTES : 1)),
      signal: over.signal,
    }).catch((error: unknown) => {
      throw toCwError(error).code === 'CW_CERTIFICATE' ? noteFailure(run, error) : error;
    });
    await answerWith(arrival, response, answer, swapped);
  } finally {
    over.abort();
    // A tool that is still sending would report a broken pipe in place of the answer.
    if (!incoming.socket.destroyed) await body.discard();
  }
}

/** A WebSocket or SPDY stream, as in `kubectl exec`. Only its opening request is checked. */
export async function passUpgrade(arrival: Arrival, socket: Socket, head: Buffer): Promise<void> {
  const { incoming, origin } = arrival;
  const swapped = await swap(arrival, new Body(incoming));
  const { connection, upgrade } = incoming.headers;
  const headers = { host: origin.host, ...headersToSend(incoming, swapped), connection, upgrade };
  const lines = Object.entries(headers).flatMap(([name, values]) => [values].flat().map((each) => `${name}: ${each}`));
  const upstream = await connectTo(arrival, swapped !== undefined);
  upstream.write([`${incoming.method} ${swapped?.path ?? arrival.path} HTTP/1.1`, ...lines, '', ''].join('\r\n'));
  socket.once('close', () => upstream.destroy());
  // Until the server has agreed, further bytes would be requests that nobody checked.
  const goOn = async (): Promise<void> => {
    const [start] = (await once(upstream, 'data')) as [Buffer];
    if (!start.toString('latin1').startsWith('HTTP/1.1 101 ')) return void upstream.end();
    upstream.write(head);
    socket.pipe(upstream);
  };
  goOn().catch(() => socket.destroy());
  await pipeline(upstream, socket);
}
