// Seals the runs of any tool that sends its token in a header.
import { classOfMethod } from '../../src/classify/classes';
import type { Environment } from '../../src/classify/types';
import { CwError } from '../../src/diagnostics/error';
import type { Login } from '../../src/vault/types';
import { basicHeader, basicLogin } from '../broker/headers';
import { placeholderIn } from '../runs/placeholder';
import type { Run } from '../runs/runs';
import { bundleWithBroker, proxyVariables, routeThroughBroker, trustedBy } from './routing';
import type { Passage, Service, Use } from './service';
import type { Seal } from './support';

export interface HeaderToken {
  /** The logins that the run may use. The run's own placeholder stands for the first that fits a request. */
  logins: readonly Login[];
  /** Where a placeholder is replaced, in lower case. The default is `authorization`. */
  headers?: string[];
  /** The default goes by the method. */
  classOf?(passage: Passage): Use['class'] | Promise<Use['class']>;
  /** The default is the login's own host, over HTTPS or the login's own protocol. */
  fits?(login: Login, origin: URL): boolean;
  /** What takes the placeholder's place. The default is the login's secret. */
  secretIn?(login: Login, secret: string): string;
}

const isOwnHost = (login: Login, origin: URL): boolean =>
  login.host === origin.host && (origin.protocol === 'https:' || login.protocol === 'http');

const decoded = (value: string): string => {
  const basic = basicLogin(value);
  return basic && !placeholderIn(value) ? `${basic.user}:${basic.password}` : value;
};

export function headerTokenService(run: Run, token: HeaderToken): Service {
  const { logins, headers: names = ['authorization'], fits = isOwnHost } = token;
  const { store } = run.request.call.agent;
  return {
    opens: (origin) => logins.some((login) => fits(login, origin)),
    async use(passage) {
      const { origin, headers } = passage;
      const name = names.find((each) => placeholderIn(decoded(String(headers[each]))));
      if (!name) return undefined;
      const sent = String(headers[name]);
      const plain = decoded(sent);
      const placeholder = placeholderIn(plain) ?? '';
      const meant = placeholder === run.placeholder ? logins : [run.lent.get(placeholder) ?? []].flat();
      const login = meant.find((each) => fits(each, origin));
      if (!login) throw new CwError('CW_HOST', `this command has no login for ${origin.origin}, so nothing was sent`);
      return {
        class: (await token.classOf?.(passage)) ?? classOfMethod(passage.method),
        swap() {
          const secret = store.vault.secretOf(login);
          const value = token.secretIn?.(login, secret) ?? secret;
          const swapped = plain.replace(placeholder, () => value);
          const header = plain === sent ? swapped : basicHeader(swapped);
          return { headers: { [name]: header }, hidden: [[value, placeholder]] };
        },
      };
    },
  };
}

/**
 * For a tool that takes its token from `variables`, and its proxy and CA from the usual ones, as Go, curl, Python and
 * Node programs do.
 */
export async function sealHeaderToken(run: Run, variables: string[], token: HeaderToken): Promise<Seal> {
  if (token.logins.length === 0) return {};
  const proxy = await routeThroughBroker(run, headerTokenService(run, token));
  const env: Environment = { ...proxyVariables(proxy), NODE_USE_ENV_PROXY: '1' };
  for (const name of ['SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'REQUESTS_CA_BUNDLE']) {
    env[name] = bundleWithBroker(run, trustedBy(run.env[name] ?? run.env.SSL_CERT_FILE));
  }
  env.NODE_EXTRA_CA_CERTS = bundleWithBroker(run, [run.env.NODE_EXTRA_CA_CERTS]);
  for (const name of variables) env[name] = run.placeholder;
  return { env };
}
