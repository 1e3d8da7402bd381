import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { certificatesIn, dial, startTls, systemCertificates, trustFor } from '../broker/dial';
import { beyondProxy } from '../proxy/address';
import { type Route, routeTo } from '../broker/route';
import { OriginPool, type Outgoing } from '../broker/upstream';
import { isPersonsOwnCommand } from '../pipeline';
import type { Arrival } from './pass';
import type { Service } from './service';

type Way = Pick<Arrival, 'run' | 'service' | 'origin'>;

/** Connections that may carry a client certificate belong to their run, and end with it. */
const ownPools = new WeakMap<Service, Map<string, OriginPool>>();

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
  const ca = tls.ca ?? [...systemCertificates(), ...route.authorities.flatMap(certificatesIn)];
  const fix = `If the server has a new CA, the person runs \`cw harden ${run.request.tool}\`.`;
  return startTls(socket, origin, { ...tls, ca }, fix);
}

function ownPool(way: Way): OriginPool {
  const pools = ownPools.get(way.service) ?? new Map<string, OriginPool>();
  ownPools.set(way.service, pools);
  const known = pools.get(way.origin.origin);
  if (known) return known;
  const pool = new OriginPool(() => connectTo(way, true));
  pools.set(way.origin.origin, pool);
  way.run.cleanUps.push(() => pool.destroy());
  return pool;
}

export function send(
  way: Way,
  hasCredential: boolean,
  outgoing: Omit<Outgoing, 'origin' | 'route'>,
): Promise<IncomingMessage> {
  const { run, service, origin } = way;
  const pool = service.connection && service.opens(origin) ? ownPool(way) : undefined;
  return run.request.call.agent.broker.upstream.send({ ...outgoing, origin, route: routeOf(way, hasCredential), pool });
}
