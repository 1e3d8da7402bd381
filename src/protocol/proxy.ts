import type { Method, None } from './method';

export interface ProxySettings {
  url: string;
  /** The proxy's own CA certificate, alone. */
  authority: string;
  /** That and the person's own CAs, for a client that adds them to its usual ones. */
  extras: string;
  /** Those and the system's, for a client that takes one file in place of its usual ones. */
  bundle: string;
}

export interface ProxyApi {
  /** `movedFrom` is the earlier address, when another program has taken it. */
  'proxy.start': Method<None, ProxySettings & { movedFrom?: string }>;
  'proxy.stop': Method<None, { wasOn: boolean }>;
}
