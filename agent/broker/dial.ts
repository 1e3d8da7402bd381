import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import {
  connect as connectTls,
  type ConnectionOptions,
  createSecureContext,
  rootCertificates,
  type SecureContext,
} from 'node:tls';
import { attempt, CwError } from '../../src/diagnostics/error';
import { platform } from '../../src/platform';
import { basicHeader } from './headers';
import { hostnameOf, portOf, type Route } from './route';

const CONNECT_TIMEOUT_MS = 20_000;

/** Those in a file, or in the files of a folder. */
export function certificatesIn(path: string): string[] {
  const files = attempt(() => readdirSync(path).map((name) => join(path, name))) ?? [path];
  const textOf = (file: string): string => attempt(() => readFileSync(file, 'latin1').replaceAll('\r', '')) ?? '';
  return files.flatMap(
    (file) => textOf(file).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [],
  );
}

export function systemCertificates(): readonly string[] {
  const bundled = platform.authorityBundles.map(certificatesIn).find((found) => found.length > 0);
  return bundled ?? [...rootCertificates, ...(platform.storedAuthorities?.() ?? [])];
}

/** The system's authorities and the route's own. */
export function trustFor({ authorities, clientCertificate, clientKey }: Route): SecureContext {
  const ca = [...new Set([...systemCertificates(), ...authorities.flatMap(certificatesIn)])];
  const own = clientCertificate && {
    cert: readFileSync(clientCertificate),
    key: readFileSync(clientKey ?? clientCertificate),
  };
  return createSecureContext({ ca, ...own });
}

/** An HTTP proxy takes a plain request as it is, with the whole URL in place of the path. */
export function speaksToProxy(url: URL, route: Route): boolean {
  return url.protocol === 'http:' && /^https?:/.test(route.proxy ?? '');
}

/** The message leaves the address out, since it may hold a password. */
function proxyOf({ proxy = '' }: Route): URL {
  const url = attempt(() => new URL(proxy));
  if (url && /^(https?|socks(4a?|5h?)?):$/.test(url.protocol)) return url;
  throw new CwError(
    'CW_UPSTREAM',
    'the proxy setting is not an http, https or socks address, so nothing was sent',
    "The person corrects HTTPS_PROXY or HTTP_PROXY in their terminal, or git's http.proxy and then runs `cw harden git`.",
  );
}

export function proxyHeaders(route: Route): Record<string, string> {
  const { username, password } = proxyOf(route);
  return username ? { 'proxy-authorization': basicHeader(unescape(`${username}:${password}`)) } : {};
}

/** A connection that is ready for a request to `url`. For https, the server's certificate has been verified. */
export async function dial(url: URL, route: Route, trust: () => SecureContext): Promise<Socket> {
  if (speaksToProxy(url, route)) return dial(proxyOf(route), { ...route, proxy: undefined }, trust);
  if (url.protocol !== 'https:') return tunnel(url, route, trust);
  const secureContext = trust();
  return startTls(await tunnel(url, route, trust), url, { secureContext, rejectUnauthorized: true });
}

/** `fix` is for a certificate that is not trusted. */
export function startTls(socket: Socket, url: URL, options: ConnectionOptions, fix?: string): Promise<Socket> {
  const host = hostnameOf(url);
  const secure = connectTls({ socket, host, servername: isIP(host) ? undefined : host, ...options });
  return ready(secure, 'secureConnect').catch((error: Error) => {
    const message = `${url.host} showed a certificate that is not trusted (${error.message}), so nothing was sent`;
    throw secure.authorizationError ? new CwError('CW_CERTIFICATE', message, fix) : error;
  });
}

/** A stream of bytes to the host and port of `url`. */
export async function tunnel(url: URL, route: Route, trust: () => SecureContext): Promise<Socket> {
  const [host, port] = [hostnameOf(url), portOf(url)];
  if (!route.proxy) return ready(connect({ host, port, noDelay: true }), 'connect');
  const proxy = proxyOf(route);
  if (proxy.protocol.startsWith('socks')) return (await import('./socks')).socksTunnel(proxy, { host, port });
  const socket = await dial(proxy, { ...route, proxy: undefined }, trust);
  const path = `${url.hostname}:${port}`;
  const connecting = request({
    method: 'CONNECT',
    path,
    headers: { host: path, ...proxyHeaders(route) },
    createConnection: () => socket,
  });
  const timer = setTimeout(() => connecting.destroy(new Error('the proxy did not answer')), CONNECT_TIMEOUT_MS);
  const [response] = (await once(connecting.end(), 'connect').finally(() => clearTimeout(timer))) as [IncomingMessage];
  if (response.statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy ${proxy.host} answered ${response.statusCode}`);
}

async function ready<T extends Socket>(socket: T, event: string): Promise<T> {
  const timer = setTimeout(() => socket.destroy(new Error('timed out')), CONNECT_TIMEOUT_MS);
  await once(socket, event).finally(() => clearTimeout(timer));
  return socket.on('error', () => undefined);
}
