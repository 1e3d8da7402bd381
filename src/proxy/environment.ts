import type { Environment } from '../classify/types';
import { shellQuote } from '../diagnostics/printable';
import type { HomePaths } from '../home/paths';
import type { ProxySettings } from '../protocol/proxy';
import { nodeOptionsWithPreload } from './node-preload';

export const SHELLS = ['sh', 'fish'] as const;

const BUNDLE_VARIABLES = ['SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'REQUESTS_CA_BUNDLE', 'GIT_SSL_CAINFO'];
const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'];

/** What sends curl, Node, Python and git through the proxy. */
function proxyVariables({ url, authority, extras, bundle }: ProxySettings): Record<string, string> {
  const all = (names: string[], value: string) => Object.fromEntries(names.map((name) => [name, value]));
  return {
    CW_PROXY: url,
    CW_PROXY_CA: authority,
    ...all(PROXY_VARIABLES, url),
    // A secret may be bound to a host that was excepted. The proxy makes the person's exceptions on its far side.
    ...all(['NO_PROXY', 'no_proxy'], ''),
    ...all(BUNDLE_VARIABLES, bundle),
    NODE_EXTRA_CA_CERTS: extras,
    NODE_USE_ENV_PROXY: '1',
  };
}

/** Those, and what a Node needs that ignores them. */
export function shellVariables(paths: HomePaths, settings: ProxySettings, env: Environment): Record<string, string> {
  const variables = proxyVariables(settings);
  if (process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) return variables;
  return { ...variables, NODE_OPTIONS: nodeOptionsWithPreload(paths.proxy, env.NODE_OPTIONS) };
}

export function exportLines(variables: Record<string, string>, shell: (typeof SHELLS)[number]): string[] {
  return Object.entries(variables).map(([name, value]) =>
    shell === 'fish' ? `set -gx ${name} '${value.replace(/['\\]/g, '\\$&')}';` : `export ${name}=${shellQuote(value)}`,
  );
}
