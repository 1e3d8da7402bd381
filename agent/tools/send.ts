import { once } from 'node:events';
import { Agent as Pool, type IncomingMessage, request } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { CwError } from '../../src/diagnostics/error';
import { certificatesIn, dial, systemCertificates, trustFor } from '../broker/dial';
import { beyondProxy } from '../proxy/address';
import { hostnameOf, type Route, routeTo } from '../broker/route';
import type { Outgoing } from '../broker/upstream';
import { isPersonsOwnCommand } from '../pipeline';
import type { Arrival } from './pass';
import type { Service } from './service';

type Way = Pick<Arrival, 'run' | 'service' | 'origin'>;

/** Connections that may carry a client certificate belong to their run, and end with it. */
const ownPools = new WeakMap<Service, Map<string, Pool>>();

/** The proxy and CA settings of a harness could send the value anywhere, so with a credential only the person's count. */
export function routeOf({ run, service, origin }: Way, hasCredential: boolean): Route {
  const { call } = run.request;
  const { proxy, authorities = [] } = service.setup ?? {};
  const env = !hasCredential || isPersonsOwnCommand(call) ? run.env : call.agent.desktop.env;
  const route = routeTo(origin, {
    ...beyondProxy(call.agent.paths, env, call.agent.desktop.env),
    ...(proxy && { HTTPS_PROXY: proxy, HTTP_PROXY: proxy }),
  });
  return { ...route, authorities: [...route.authorities, ...authorities] };
}

export async function connectTo(way: Way, hasCredential: boolean): Promise<Socket> {
  const { run, service, origin } = way;
  const route = routeOf(way, hasCredential);
  if (!service.connection || origin.protocol !== 'https:') return dial(origin, route, () => trustFor(route));
  const { tls, proxy = route.proxy } = await service.connection(origin);
  const socket = await run.request.call.agent.broker.upstream.tunnel(origin, { ...route, proxy });
  const host = hostnameOf(origin);
  const ca = tls.ca ?? [...systemCertificates(), ...route.authorities.flatMap(certificatesIn)];
  const secure = connectTls({ socket, host, servername: isIP(host) ? undefined : host, ...tls, ca });
  await once(secure, 'secureConnect').catch((error: Error) => {
    if (!secure.authorizationError) throw error;
    const fix = `If the server has a new CA, the person runs \`cw harden ${run.request.tool}\`.`;
    const message = `${origin.host} showed a certificate that is not trusted (${error.message}), so nothing was sent`;
    throw new CwError('CW_CERTIFICATE', message, fix);
  });
  return secure.on('error', () => undefined);
}

function ownPool(way: Way): Pool {
  const pools = ownPools.get(way.service) ?? new Map<string, Pool>();
  ownPools.set(way.service, pools);
  const known = pools.get(way.origin.origin);
  if (known) return known;
  const pool = new Pool({ keepAlive: true });
  pool.createConnection = (_options, done) => {
    connectTo(way, true).then(
      (socket) => done?.(null, socket),
      (error: Error) => done?.(error, undefined as never),
    );
    return undefined;
  };
  pools.set(way.origin.origin, pool);
  way.run.cleanUps.push(() => pool.destroy());
  return pool;
}

export function send(way: Way, hasCredential: boolean, outgoing: Omit<Outgoing, 'origin' | 'route'>) {
  const { run, service, origin } = way;
  if (!service.connection || !service.opens(origin)) {
    return run.request.call.agent.broker.upstream.send({ ...outgoing, origin, route: routeOf(way, hasCredential) });
  }
  const { method, path, headers, body, signal } = outgoing;
  return new Promise<IncomingMessage>((resolve, reject) => {
    const options = { agent: ownPool(way), method, path, headers: { ...headers, host: origin.host }, signal };
    const sent = request(options, resolve).on('error', (error) =>
      reject(error instanceof CwError ? error : new CwError('CW_UPSTREAM', `${origin.host} failed (${error.message})`)),
    );
    if (Buffer.isBuffer(body)) return void sent.end(body);
    Readable.from(body, { objectMode: false })
      .on('error', (error) => sent.destroy(error))
      .pipe(sent);
  });
}
