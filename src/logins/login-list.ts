import type { Environment, Target } from '../classify/types';
import { tilde } from '../common/user-files';
import type { Login, LoginWithSecret, OpenVault } from '../vault/types';

/** The name that GitHub accepts with any token, for one whose account is not known. */
export const UNKNOWN_ACCOUNT = 'x-access-token';
export const KEYRING = 'keyring';
export const ENVIRONMENT = 'environment';
/** Followed by the value of `credential.helper`. */
export const HELPER_PREFIX = 'helper:';

export const DOCKER_HELPER = 'docker-credential-';

const siteOf = (login: Login): string => JSON.stringify([login.protocol, login.host, login.path ?? '']);
export const sameAccount = (one: Login, other: Login): boolean =>
  siteOf(one) === siteOf(other) && one.account === other.account;

export function vaultLogins(vault: OpenVault, tool: string): LoginWithSecret[] {
  return vault
    .logins()
    .filter((login) => login.tool === tool)
    .map((login) => ({ ...login, secret: vault.secretOf(login) }));
}

/** Earlier logins win, over another secret of the same account and as the active one of their host. */
export function mergeLogins(logins: LoginWithSecret[]): LoginWithSecret[] {
  const unique = logins.filter((login, index) => logins.findIndex((other) => sameAccount(login, other)) === index);
  return unique.map((login) => {
    const site = unique.filter((other) => siteOf(other) === siteOf(login));
    return { ...login, active: login === (site.find((other) => other.active) ?? site[0]) };
  });
}

export function holdsLogin(logins: LoginWithSecret[], login: LoginWithSecret): boolean {
  return logins.some((other) => sameAccount(login, other) && login.secret === other.secret);
}

export function sameLogins(one: LoginWithSecret[], other: LoginWithSecret[]): boolean {
  const texts = (logins: LoginWithSecret[]): string[] =>
    logins.map((login) => JSON.stringify([siteOf(login), login.account, login.secret, login.active])).sort();
  return texts(one).join() === texts(other).join();
}

const NAMES: Record<string, (login: Login) => string> = {
  npm: ({ path = '' }) => `npm's login for ${path.replace(/^\/\/|\/$/g, '')}`,
  aws: ({ account, path }) =>
    path === 'cache' ? `aws's cached session ${account.slice(0, 8)}` : `the AWS profile ${account}`,
  kubectl: ({ account, path }) => (path ? `the Kubernetes user ${account}` : 'a Kubernetes client key'),
  docker: ({ host }) => `docker's login for ${host}`,
  ssh: ({ host }) => `the SSH key ${host.slice(0, 19)}`,
  az: ({ account }) => `az's ${account}`,
};

export function loginName(login: Login): string {
  if (Object.hasOwn(NAMES, login.tool)) return NAMES[login.tool]?.(login) ?? '';
  return `the login of ${login.account} on ${login.host}${login.path ? `/${login.path}` : ''}`;
}

/** The login that a command will use, as its card names it. */
export function credentialName(logins: readonly Login[], tool: string, { host, profile }: Target): string | null {
  const own = logins.filter((login) => login.tool === tool);
  if (tool === 'kubectl' || tool === 'az') return own.length > 0 ? `${tool}'s login` : null;
  const shared = tool === 'gh' || tool === 'git' ? logins.filter((login) => ['gh', 'git'].includes(login.tool)) : [];
  const fits = (login: Login): boolean =>
    tool === 'aws' ? login.account === profile : login.host === host && login.active;
  const login = [...own, ...shared].find(fits);
  if (!login) return null;
  return Object.hasOwn(NAMES, tool) ? loginName(login) : `${login.account} on ${login.host}`;
}

export function sourceName(source: string, env: Environment): string {
  if (source.startsWith(DOCKER_HELPER)) return source;
  if (source === KEYRING) return 'the system keyring';
  if (source === ENVIRONMENT) return 'the environment';
  // Only the helper's name: an inline script may hold a password.
  if (source.startsWith(HELPER_PREFIX)) return `git's helper ${source.slice(HELPER_PREFIX.length).split(/\s/)[0]}`;
  return tilde(source, env);
}
