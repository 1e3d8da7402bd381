import { CwError } from '../../src/diagnostics/error';
import { loginName } from '../../src/logins/login-list';
import type { Login } from '../../src/vault/types';
import { ownToken } from '../guard/own-token';
import { gitOrigins, loginHost, onlyLoginForGit } from '../runs/hosts';
import { placeholderIn } from '../runs/placeholder';
import { ownTokenFor } from '../runs/runs';
import type { Disguises } from './echoes';
import { type Exchange, runEnded } from './exchange';
import { basicHeader, basicLogin } from './headers';

/** gh offers its Enterprise token to any host that it does not know, GitHub's own file hosts among them. */
const PUBLIC_FILES = /\.githubusercontent\.com$/;

export interface Credential {
  /** Absent for a token from the caller's own environment. */
  login?: Login;
  secret: string;
  /** The Authorization header with the value in it. */
  header: string;
  /** Each form of the value that a response might echo, with what the run may see in its place. */
  disguises: Disguises;
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** The characters that a value alone decides, when it starts `offset` bytes into a group of a longer base64 text. */
function base64Within(value: string, offset: number): string {
  const end = offset + Buffer.byteLength(value);
  return base64(' '.repeat(offset) + value).slice(Math.ceil((offset * 4) / 3), Math.floor((end * 4) / 3));
}

export function presentedPlaceholder(authorization: string | undefined): string | undefined {
  return placeholderIn(basicLogin(authorization)?.password ?? authorization);
}

export function hasLogin({ agent, origin }: Exchange): boolean {
  return agent.store.vault.logins().some(({ host }) => host === loginHost(origin.host));
}

/** The value behind the placeholder in the request's Authorization header, if it holds one and this is its host. */
export function credentialFor(exchange: Exchange): Credential | undefined {
  const { agent, run, origin, incoming, channel } = exchange;
  const presented = incoming.headers.authorization;
  const placeholder = presentedPlaceholder(presented);
  if (!placeholder) return undefined;
  if (agent.runs.holding(placeholder) !== run) throw runEnded();
  if (!run.approved) throw new CwError('CW_SCOPE', 'this command was not approved for a credential');
  const user = basicLogin(presented)?.user;
  const scheme = /^bearer /i.test(presented ?? '') ? 'Bearer' : 'token';

  const lent = run.lent.get(placeholder);
  const own = lent ? undefined : ownTokenFor(run, origin.host);
  if (own)
    return credential({
      secret: ownToken(agent.store.vault, own, run.request.call.cwd, origin),
      placeholder,
      user,
      scheme,
    });
  const isFor = (login: Login): boolean =>
    gitOrigins(login).includes(origin.origin) ||
    (login.tool === 'gh' && origin.protocol === `${login.protocol}:` && login.host === loginHost(origin.host));
  const usable = lent ? [lent] : agent.store.vault.logins().filter(({ tool, active }) => tool === 'gh' && active);
  const login = usable.find(isFor);
  if (login) return credential({ login, secret: agent.store.vault.secretOf(login), placeholder, user, scheme });
  // An old gh also takes its token along on a redirect. The request goes on without it.
  if (channel === 'gh' && (PUBLIC_FILES.test(origin.hostname) || run.seen.has(origin.origin))) return undefined;
  throw new CwError('CW_HOST', `there is no login for ${origin.origin} that this command may use, so nothing was sent`);
}

/** The login that git would ask for after a 401, to spare it that round trip. */
export function credentialToOffer({ agent, run, origin }: Exchange): Credential | undefined {
  const login = run.approved ? onlyLoginForGit(agent.store.vault.logins(), origin.origin) : undefined;
  if (!login || run.ownTokens.hosted || run.ownTokens.enterprise) return undefined;
  return credential({
    login,
    secret: agent.store.vault.secretOf(login),
    placeholder: run.placeholder,
    user: login.account,
  });
}

export function credential(parts: {
  login?: Login;
  secret: string;
  placeholder: string;
  user?: string;
  scheme?: string;
}): Credential {
  const { login, secret, placeholder, user, scheme } = parts;
  const forms = (value: string): string[] => [
    base64(`${user}:${value}`),
    value,
    encodeURIComponent(value),
    JSON.stringify(value).slice(1, -1),
    base64(value).replace(/=+$/, ''),
    ...[0, 1, 2].map((offset) => base64Within(value, offset)),
  ];
  const shown = forms(placeholder);
  const disguises = [...new Map(forms(secret).map((real, index) => [real, shown[index] ?? '']))];
  return {
    login,
    secret,
    disguises,
    header: user === undefined ? `${scheme} ${secret}` : basicHeader(`${user}:${secret}`),
  };
}

export function expired(login: Login): CwError {
  const renewal =
    login.tool === 'gh' ? `runs \`gh auth login -h ${login.host}\`` : 'runs the git command and types a new password';
  const fix = `The person ${renewal} in their own terminal. Do not look for another credential.`;
  return new CwError('CW_EXPIRED', `the server rejected ${loginName(login)}`, fix);
}
