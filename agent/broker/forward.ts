import type { IncomingMessage } from 'node:http';
import { toCwError } from '../../src/diagnostics/error';
import { rejectPush } from '../../src/git/receive-pack';
import { assertNotBlocked, watchRun } from '../canary/alarms';
import { recordRefusal } from '../pipeline';
import { renew } from '../runs/git-logins';
import { rememberPush } from '../undo/history';
import { Body, REPEATABLE_BYTES } from './body';
import { type Credential, credentialFor, credentialToOffer, hasLogin, presentedPlaceholder } from './credentials';
import type { Exchange } from './exchange';
import { headOf, onwardHeaders, readableEncoding } from './headers';
import { reply } from './reply';
import { checkScope, targetOf } from './scope';
import { learn } from './trail';
import type { Outgoing } from './upstream';
import { readWire, type Wire } from './wire';

/** How a server says that a credential is not the one for this repository. */
const TURNED_AWAY = [401, 403, 404];

/** One request of a sealed run: read what it does -> check it -> swap the placeholder -> send -> mask the answer. */
export async function forward(exchange: Exchange): Promise<void> {
  const { run, channel, origin, incoming, response } = exchange;
  const watch = watchRun(run, origin);
  const body = new Body(incoming, watch);
  const over = new AbortController();
  response.once('close', () => over.abort());
  let wire: Wire | undefined;
  let credential: Credential | undefined;
  let isAllowed = channel === 'relay';
  try {
    if (!isAllowed) {
      assertNotBlocked(run.request.call);
      credential = credentialFor(exchange);
      watch?.(Buffer.from(`${headOf(incoming)}${credential?.secret}`));
      // A host with no login, such as the storage behind a redirect, gets no credential and so no check.
      wire = credential || hasLogin(exchange) ? await readWire(exchange, body) : undefined;
      if (wire && (credential || channel === 'gh' || wire.protocol === 'git')) checkScope(exchange, wire);
      if (wire) rememberPush(exchange, wire, credential?.login);
      isAllowed = true;
    }
    await deliver(exchange, { body, wire, credential, signal: over.signal });
  } catch (error) {
    if (incoming.socket.destroyed) return;
    const refusal = toCwError(error);
    const about = wire && { class: wire.class, target: targetOf(exchange, wire) };
    if (!isAllowed) recordRefusal(run.request, { by: 'broker', ...about }, refusal);
    over.abort();
    // A tool that is still sending would report a broken pipe in place of the reason.
    await body.discard();
    if (!wire?.push || response.headersSent) throw refusal;
    response.writeHead(200, { 'content-type': 'application/x-git-receive-pack-result' });
    return void response.end(rejectPush(wire.push, isAllowed ? undefined : refusal.code, refusal.text));
  }
  // A server may answer before it has read all, and a socket that nobody reads is never seen to close.
  over.abort();
  await body.discard();
}

interface Checked {
  body: Body;
  wire?: Wire;
  credential?: Credential;
  signal: AbortSignal;
}

async function deliver(exchange: Exchange, { body, wire, credential, signal }: Checked): Promise<void> {
  const { agent, run } = exchange;
  const repeatable = wire ? wire.class === 'read' : exchange.incoming.method === 'GET';
  const content = await body.content(repeatable ? REPEATABLE_BYTES : 1);
  const send = sender(exchange, { body: content, repeatable, signal });
  const mayRepeat = repeatable && Buffer.isBuffer(content);
  let offered = wire?.fetches && !exchange.incoming.headers.authorization ? offerFor(exchange, wire) : undefined;

  let answer = await send(credential ?? offered);
  if (offered && mayRepeat && TURNED_AWAY.includes(answer.statusCode ?? 0)) {
    // git then meets the server as it would have, and asks for a credential in its own way.
    answer.resume();
    answer = await send((offered = undefined));
  }
  if (offered) run.seen.add(`${exchange.origin.origin}/${wire?.repo}`);
  if (answer.statusCode === 401 && mayRepeat && credential?.login && (await renew(agent, credential.login))) {
    answer.resume();
    answer = await send((credential = credentialFor(exchange)));
  }
  return reply(exchange, answer, credential ?? offered, wire && learn(exchange, wire, answer));
}

/**
 * git never learns that a credential was needed, so the rest of a fetch gets the one that its first request got.
 * A push gets no offer, since only git knows which account it is to be made as.
 */
function offerFor(exchange: Exchange, wire: Wire): Credential | undefined {
  const continues = exchange.run.seen.has(`${exchange.origin.origin}/${wire.repo}`);
  return exchange.incoming.method === 'GET' || continues ? credentialToOffer(exchange) : undefined;
}

function sender(exchange: Exchange, outgoing: Pick<Outgoing, 'body' | 'repeatable' | 'signal'>) {
  const { agent, run, channel, origin, path, incoming } = exchange;
  const route = channel === 'relay' ? agent.broker.callersRoute(run, origin) : agent.broker.routeFor(run, origin);
  return (credential?: Credential): Promise<IncomingMessage> => {
    const headers = onwardHeaders(incoming);
    if (presentedPlaceholder(headers.authorization)) delete headers.authorization;
    if (credential)
      Object.assign(headers, { authorization: credential.header, 'accept-encoding': readableEncoding(headers) });
    const method = incoming.method ?? 'GET';
    return agent.broker.upstream.send({ ...outgoing, origin, route, method, path, headers });
  };
}
