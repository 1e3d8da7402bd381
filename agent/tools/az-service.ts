import { classOfMethod } from '../../src/classify/classes';
import { attempt, CwError } from '../../src/diagnostics/error';
import type { Tokens } from './az-tokens';
import type { Passage, Service, Swapped, Use } from './service';
import type { Setup } from './setup';

const LOGIN_HOST =
  /^([\w-]+\.)?login\.(microsoftonline\.(com|us)|microsoft\.com|windows\.net|chinacloudapi\.cn|partner\.microsoftonline\.cn)$/;
/** Services whose servers are Microsoft's. Names that lead to a customer's code, such as a web app's, are not here. */
const SERVICE_HOST = new RegExp(
  `(^|\\.)(${[
    'management.azure.com graph.microsoft.com graph.microsoft.us graph.windows.net core.windows.net',
    'vault.azure.net managedhsm.azure.net azurecr.io azurecr.cn azurecr.us azconfig.io batch.azure.com',
    'scm.azurewebsites.net dev.azure.com dev.azuresynapse.net azuredatalakestore.net azure-devices.net',
    'api.loganalytics.io api.applicationinsights.io monitor.azure.com api.azureml.ms attest.azure.net',
    'management.usgovcloudapi.net core.usgovcloudapi.net vault.usgovcloudapi.net',
    'management.chinacloudapi.cn core.chinacloudapi.cn microsoftgraph.chinacloudapi.cn vault.azure.cn',
  ]
    .join(' ')
    .replaceAll('.', '\\.')
    .replaceAll(' ', '|')})$`,
);
const PRINTS_KEYS = /\/(list|regenerate|get)\w*(keys?|secrets?|credentials?|connectionstrings|sas)$/i;
const ONLY_READS =
  /\/(query|resources|validate\w*|whatIf|check\w+|get\w+|list\w*|search|summarize|queryResults|exportTemplate)$/i;

function classOf({ method, path, byTool }: Passage): Use['class'] {
  const [route = ''] = path.split('?');
  if (method !== 'POST') return classOfMethod(method);
  // az fetches a storage account's key by itself, to list its blobs.
  if (PRINTS_KEYS.test(route)) return byTool && /\/storageAccounts\/[^/]+\/listKeys$/i.test(route) ? 'read' : 'reveal';
  return ONLY_READS.test(route) ? 'read' : 'write';
}

export interface AzHosts {
  /** Origins of the person's own clouds. */
  clouds: string[];
  /** The host that the command names, as in `az rest --url`, and whether it may have an access token. */
  named?: { host: string; isAllowed: boolean };
}

export function azService(tokens: Tokens, { clouds, named }: AzHosts, setup: Setup): Service {
  const isOne = (hosts: RegExp, url: URL): boolean =>
    clouds.includes(url.origin) || (url.protocol === 'https:' && hosts.test(url.host));
  const isService = (url: URL): boolean => isOne(SERVICE_HOST, url) || (url.host === named?.host && named.isAllowed);
  const wrongHost = ({ origin }: URL): CwError =>
    new CwError('CW_HOST', `${origin} is no host of Azure's or of the person's clouds, so nothing was sent`);

  function hideIssued(text: string): string {
    const answer = attempt(() => JSON.parse(text) as Record<string, unknown>);
    for (const field of ['access_token', 'refresh_token']) {
      if (typeof answer?.[field] === 'string')
        answer[field] = tokens.hideIssued(answer[field], field === 'access_token');
    }
    return answer ? JSON.stringify(answer) : text;
  }

  /** A refresh token or a client secret goes to the sign-in service alone, and what comes back stays with the broker. */
  async function exchange({ origin, path, body }: Passage): Promise<Use | undefined> {
    const signsIn =
      isOne(LOGIN_HOST, origin) && /\/oauth2\/(v2\.0\/)?token(\?|$)/.test(path) && !origin.host.includes('.azurecr.');
    const form = new URLSearchParams(await body.text());
    const fields = signsIn ? ['refresh_token', 'client_secret', 'client_assertion'] : ['access_token'];
    const held = fields.flatMap((field) => {
      const token = tokens.behind(form.get(field) ?? '');
      return token && token.isAccessToken !== signsIn ? [{ field, ...token }] : [];
    });
    if (!signsIn && held.length === 0) return undefined;
    if (!signsIn && !isService(origin)) throw wrongHost(origin);
    const hidden: Swapped['hidden'] = held.map(({ field, value }) => [value, form.get(field) ?? '']);
    for (const { field, value } of held) form.set(field, value);
    const rewrite = (text: string): string =>
      hidden.reduce((rest, [value, shown]) => rest.replaceAll(value, shown), hideIssued(text));
    return { class: 'read', swap: () => ({ body: Buffer.from(form.toString()), hidden, ...(signsIn && { rewrite }) }) };
  }

  return {
    setup,
    opens: (url) => isService(url) || isOne(LOGIN_HOST, url) || url.host === named?.host,
    use(passage) {
      const { origin, headers, method, path } = passage;
      const isForm = method === 'POST' && headers['content-type']?.includes('x-www-form-urlencoded');
      if (isForm && path.includes('/oauth2/')) return exchange(passage);
      const token = tokens.behind(headers.authorization);
      if (!token?.isAccessToken) return undefined;
      if (!isService(origin)) throw wrongHost(origin);
      const hidden: Swapped['hidden'] = [[token.value, headers.authorization?.replace(/^\w+ /, '') ?? '']];
      const isData = /\.(blob|file|dfs)\.core\./.test(origin.host);
      return {
        class: classOf(passage),
        swap: () => ({ headers: { authorization: `Bearer ${token.value}` }, hidden, isData }),
      };
    },
  };
}
