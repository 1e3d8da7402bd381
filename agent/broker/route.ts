import { BlockList, isIP } from 'node:net';
import { delimiter, isAbsolute } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { expandTilde } from '../../src/common/paths';
import { attempt } from '../../src/diagnostics/error';
import { matchesPattern } from '../../src/policy/pattern';

export const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy', 'ALL_PROXY', 'all_proxy'];
export const CA_VARIABLES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'GIT_SSL_CAINFO',
  'GIT_SSL_CAPATH',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'NODE_EXTRA_CA_CERTS',
];
export const NETWORK_VARIABLES = [
  ...PROXY_VARIABLES,
  'NO_PROXY',
  'no_proxy',
  ...CA_VARIABLES,
  'GIT_SSL_CERT',
  'GIT_SSL_KEY',
];

/** git's `http.*` settings as they were at harden, since a harness can edit git's config at any time. */
export type GitHttpSettings = [key: string, value: string][];
export const GIT_HTTP_NOTE = 'git-http';
export const GIT_HTTP_KEY = /^http\.(?:(.+)\.)?(proxy|sslcainfo|sslcapath|sslcert|sslkey)$/;

/** How to reach a host, and whom to trust on the way. */
export interface Route {
  proxy?: string;
  /** Files and folders of CA certificates, beside the system's. */
  authorities: string[];
  clientCertificate?: string;
  clientKey?: string;
}

export function routeTo(url: URL, env: Environment, settings: GitHttpSettings = []): Route {
  const setting = (name: string): string | undefined => {
    const value = gitSetting(settings, name, url);
    return value && expandTilde(value, env.HOME);
  };
  const scheme = url.protocol.slice(0, -1);
  const names = [`${scheme.toUpperCase()}_PROXY`, `${scheme}_proxy`, 'ALL_PROXY', 'all_proxy'];
  const proxy = setting('proxy') ?? names.map((name) => env[name]).find(Boolean);
  const direct =
    isLoopback(url) || (env.NO_PROXY || env.no_proxy)?.split(/[\s,]+/).some((entry) => bypassesProxy(entry, url));
  const authorities = [...CA_VARIABLES.map((name) => env[name]), setting('sslcainfo'), setting('sslcapath')];
  return {
    proxy: !proxy || direct ? undefined : proxy.includes('://') ? proxy : `http://${proxy}`,
    authorities: [...new Set(authorities.flatMap((paths) => paths?.split(delimiter) ?? []))].filter((path) =>
      isAbsolute(path),
    ),
    clientCertificate: env.GIT_SSL_CERT ?? setting('sslcert'),
    clientKey: env.GIT_SSL_KEY ?? setting('sslkey'),
  };
}

/** A setting for the host beats a general one. */
function gitSetting(settings: GitHttpSettings, name: string, url: URL): string | undefined {
  const scoped = settings.flatMap(([key, value]) => {
    const [, scope, found] = GIT_HTTP_KEY.exec(key) ?? [];
    return found === name ? [{ host: scope && (attempt(() => new URL(scope).host) ?? scope), value }] : [];
  });
  const isFor = (host: string): boolean =>
    [url.host, url.host.replace(/^(api|uploads)\./, '')].some((own) => matchesPattern(host, own));
  return (scoped.findLast(({ host }) => host && isFor(host)) ?? scoped.findLast(({ host }) => !host))?.value;
}

/** Whether one entry of NO_PROXY covers a URL, as Go or curl would read it. */
export function bypassesProxy(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const host = hostnameOf(url);
  const [network = '', bits] = entry.split('/');
  if (bits !== undefined) {
    const family = isIP(network) === 6 ? 'ipv6' : 'ipv4';
    const subnet = new BlockList();
    return attempt(() => (subnet.addSubnet(network, Number(bits), family), subnet.check(host, family))) ?? false;
  }
  const name = entry.toLowerCase().replace(/^\*?\./, '');
  return (
    name !== '' &&
    [host, url.hostname, `${url.hostname}:${portOf(url)}`].some((own) => own === name || own.endsWith(`.${name}`))
  );
}

export const isLoopback = (url: URL): boolean => /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
export const hostnameOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
export const portOf = (url: URL): number => Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
