import type { NamedSecret } from '../../src/secrets/types';
import type { Vault } from '../../src/vault/vault';
import { isLoopback, portOf } from '../broker/route';

const isLocal = (url: URL): boolean => isLoopback(url) || url.hostname.endsWith('.localhost');

/** The `--host` values that mean this origin. A name alone means its usual port, or on this machine any. */
function bindingsOf(origin: URL): string[] {
  const withPort = `${origin.hostname}:${portOf(origin)}`;
  return !origin.port || isLocal(origin) ? [withPort, origin.hostname] : [withPort];
}

export function secretsBoundTo({ named }: Vault, origin: URL): NamedSecret[] {
  return bindingsOf(origin).flatMap((host) => named.boundTo(host));
}

/** A value leaves this machine only inside TLS. */
export function mayGoTo({ hosts }: NamedSecret, origin: URL): boolean {
  return (origin.protocol === 'https:' || isLocal(origin)) && bindingsOf(origin).some((host) => hosts.includes(host));
}
