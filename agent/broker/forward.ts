import type { IncomingMessage } from 'node:http';
import { toCwError } from '../../src/diagnostics/error';
import { rejectPush } from '../../src/git/receive-pack';
import { recordRefusal } from '../pipeline';
import { renew } from '../runs/git-logins';
import { rememberPush } from '../undo/history';
import { Body } from './body';
import { type Credential, credentialFor, credentialToOffer, hasLogin, presentedPlaceholder } from './credentials';
import type { Exchange } from './exchange';
import { endToEnd, reply } from './reply';
import { routeTo } from './route';
import { checkScope, targetOf } from './scope';
import { readWire, type Wire } from './wire';

/** A read up to this size is kept, so that it can be sent again. */
const REPEATABLE_BYTES = 1024 * 1024;
/** How a server says that a credential is not the one for this repository. */
const TURNED_AWAY = [401, 403, 404];

/** One request of a sealed run: read what it does -> check it -> swap the placeholder -> send -> mask the answer. */
export async function forward(exchange: Exchange): Promise<void> {
  const { agent, run, channel, response } = exchange;
  const body = new Body(exchange.incoming);
  if (channel === 'relay') return reply(exchange, await sender(exchange, await body.content(1), false)());

  let wire: Wire | undefined;
  let credential: Credential | undefined;
  try {
    credential = credentialFor(exchange);
    // A host with no login, such as the storage behind a redirect, gets no credential and so no check.
    wire = credential || hasLogin(exchange) ? await readWire(exchange, body) : undefined;
    if (wire && (credential || channel === 'gh' || wire.protocol === 'git')) checkScope(exchange, wire);
    if (wire) rememberPush(exchange, wire, credential?.login);
  } catch (error) {
    const refusal = toCwError(error);
    const about = wire && { class: wire.class, target: targetOf(exchange, wire) };
    recordRefusal(run.request, { by: 'broker', ...about }, refusal);
    await body.discard();
    if (!wire?.push) throw refusal;
    response.writeHead(200, { 'content-type': 'application/x-git-receive-pack-result' });
    return void response.end(rejectPush(wire.push, refusal.code, refusal.text));
  }

  const repeatable = wire ? wire.class === 'read' : exchange.incoming.method === 'GET';
  const content = await body.content(repeatable ? REPEATABLE_BYTES : 1);
  const send = sender(exchange, content, repeatable);
  const mayRepeat = repeatable && Buffer.isBuffer(content);
  const offered = wire?.fetches && !exchange.incoming.headers.authorization ? offerFor(exchange, wire) : undefined;

  let answer = await send(credential ?? offered);
  if (offered && mayRepeat && TURNED_AWAY.includes(answer.statusCode ?? 0)) {
    // git then meets the server as it would have, and asks for a credential in its own way.
    answer.resume();
    return reply(exchange, await send());
  }
  if (offered) run.seen.add(`${exchange.origin.origin}/${wire?.repo}`);
  if (answer.statusCode === 401 && mayRepeat && credential?.login && (await renew(agent, credential.login))) {
    answer.resume();
    answer = await send((credential = credentialFor(exchange)));
  }
  return reply(exchange, answer, credential ?? offered);
}

/** git never learns that a credential was needed, so the rest of a fetch gets the one that its first request got. */
function offerFor(exchange: Exchange, wire: Wire): Credential | undefined {
  const continues = exchange.run.seen.has(`${exchange.origin.origin}/${wire.repo}`);
  return exchange.incoming.method === 'GET' || continues ? credentialToOffer(exchange) : undefined;
}

function sender(exchange: Exchange, body: Buffer | AsyncIterable<Buffer>, repeatable: boolean) {
  const { agent, run, channel, origin, path, incoming, response } = exchange;
  const route = channel === 'relay' ? routeTo(origin, run.env) : agent.broker.routeFor(run, origin);
  const abandoned = new AbortController();
  response.once('close', () => response.writableFinished || abandoned.abort());
  return (credential?: Credential): Promise<IncomingMessage> => {
    const headers = endToEnd(incoming.headers);
    if (incoming.headers['transfer-encoding']) headers['transfer-encoding'] = 'chunked';
    if (presentedPlaceholder(headers.authorization)) delete headers.authorization;
    if (credential) {
      headers.authorization = credential.header;
      // The answer is searched for the value, so it has to come in an encoding that the broker reads.
      headers['accept-encoding'] = headers['accept-encoding']?.includes('gzip') ? 'gzip' : 'identity';
    }
    const method = incoming.method ?? 'GET';
    return agent.broker.upstream.send({
      origin,
      route,
      method,
      path,
      headers,
      body,
      repeatable,
      signal: abandoned.signal,
    });
  };
}
