import type { Login } from '../../src/vault/types';

/** GitHub's own hosts keep their API on subdomains. An Enterprise server has just its name. */
const HOSTED = /^(?:(?:api|uploads|gist)\.)?(github\.com|github\.localhost|[a-z0-9-]+\.ghe\.com)$/;

/** The host that a login for `host` is stored under. */
export function loginHost(host: string): string {
  return HOSTED.exec(host)?.[1] ?? host;
}

export function isHosted(host: string): boolean {
  return HOSTED.test(host);
}

export function originOf({ protocol, host }: { protocol: string; host: string }): string {
  return `${protocol}://${host}`;
}

/** Where git may use a login. */
export function gitOrigins(login: Login): string[] {
  if (login.tool !== 'gh' && login.tool !== 'git') return [];
  const hasGists = login.tool === 'gh' && isHosted(login.host);
  return [originOf(login), ...(hasGists ? [originOf({ ...login, host: `gist.${login.host}` })] : [])];
}

/** The login that git would have been given: for that path before any other, git's own before gh's active one. */
export function loginForGit(
  logins: readonly Login[],
  origin: string,
  path?: string,
  account?: string,
): Login | undefined {
  const fits = (login: Login): boolean =>
    gitOrigins(login).includes(origin) &&
    (login.path === undefined || path === undefined || login.path === path) &&
    (account ? login.account === account || (login.tool === 'gh' && account === 'x-access-token') : login.active);
  const rank = (login: Login): number =>
    (login.path === path ? 4 : 0) + (login.tool === 'git' ? 2 : 0) + Number(login.active);
  return logins.filter(fits).sort((one, other) => rank(other) - rank(one))[0];
}

/** Where git has several logins to choose from, only git knows which one it wants. */
export function onlyLoginForGit(logins: readonly Login[], origin: string): Login | undefined {
  const fitting = logins.filter(
    (login) => gitOrigins(login).includes(origin) && (login.active || login.tool === 'git'),
  );
  const accounts = new Set(fitting.map(({ account }) => account));
  return accounts.size === 1 ? loginForGit(fitting, origin) : undefined;
}
