import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { PASSPHRASE, type World } from '../../rig';

export const VALUE = 'sk-test-4f9a/Zq+81b&c"7=<e>';

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

type Route = (response: ServerResponse, request: Received) => unknown;

/** A server that logs what it gets and answers `ok`. A name is reached through the corporate proxy, with and without TLS. */
export async function addSite(world: World, name: string) {
  const received: Received[] = [];
  const routes: Record<string, Route> = {};
  const handle = async (incoming: IncomingMessage, response: ServerResponse) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const { method = '', url = '', headers } = incoming;
    const request = { method, url, headers, body: body.toString() };
    received.push(request);
    (routes[new URL(url, 'http://site').pathname] ?? (() => response.end('ok')))(response, request);
  };
  const server = createTlsServer(world.network.authority.issue([name]), handle);
  const plain = createServer(handle);
  const isLocal = name === 'localhost';
  world.network.map(`${name}:443`, server);
  world.network.map(`${name}:8443`, server);
  world.network.map(`${name}:80`, plain);
  const [port, plainPort] = [await world.listen(server), await world.listen(plain)];
  return {
    received,
    routes,
    server,
    plain,
    url: `https://${name}${isLocal ? `:${port}` : ''}`,
    plainUrl: `http://${name}${isLocal ? `:${plainPort}` : ''}`,
    last: () => received.at(-1)!,
  };
}

export type Site = Awaited<ReturnType<typeof addSite>>;

export async function unlock(world: World) {
  await world.terminal.ok('cw unlock --stdin && cw policy enroll --kind terminal', { input: `${PASSPHRASE}\n` });
}

export function save(world: World, words: string, value = VALUE) {
  return world.terminal.ok(`cw save ${words}`, { input: value });
}

/** From now on, every command of the world has the proxy's settings. */
export async function useProxy(world: World) {
  Object.assign(world.env, await world.cwJson('proxy env'));
}

export const bearer = (name = 'API') => `curl -sS -H 'Authorization: Bearer cw://${name}'`;
