import { isAbsolute, join, normalize } from 'node:path';
import { unescape } from 'node:querystring';
import type { Environment } from '../classify/types';
import { configHome, fromRaw, linesOf, userHome } from '../common/user-files';
import type { LoginWithSecret } from '../vault/types';
import { type HelperEntry, plainStoreOf } from './git-helpers';
import { mergeLogins, UNKNOWN_ACCOUNT } from './login-list';

const LINE = /^(https?):\/\/([^:/@]*):([^@]*)@([^/?#]+)\/*(.*?)\/*$/i;
const FILE_OPTION = /\s--f(?:i|il|ile)?[=\s]\s*((?:"[^"]*"|'[^']*'|\\.|[^\s"'\\])+)/;
/** No account's name is this long, so with an empty password it is a token. */
const TOKEN_LENGTH = 20;

/** A shell word with its quotes, `~` and variables resolved. */
function expand(word: string, env: Environment): string {
  const variables = (text: string): string => text.replace(/\$\{?(\w+)\}?/g, (_, name: string) => env[name] ?? '');
  const parts = /"([^"]*)"|'([^']*)'|\\(.)|[^"'\\]+/g;
  return word
    .replace(
      parts,
      (bare, double?: string, single?: string, escaped?: string) => single ?? escaped ?? variables(double ?? bare),
    )
    .replace(/^~(?=\/)/, () => userHome(env));
}

/** The files of git's `store` helper: those that the config names, then the default ones. */
export function storeFiles(helpers: HelperEntry[], env: Environment): string[] {
  const named = helpers
    .filter(({ value }) => plainStoreOf(value) === 'store')
    .map(({ value }) => expand(FILE_OPTION.exec(value)?.[1] ?? '~/.git-credentials', env))
    .filter(isAbsolute)
    .map(normalize);
  return [...new Set([...named, join(userHome(env), '.git-credentials'), join(configHome(env), 'git', 'credentials')])];
}

/** Undefined for a comment, a line that git ignores, or a protocol that the broker does not carry. */
function parseLine(raw: string, source: string): LoginWithSecret | undefined {
  const [scheme, user = '', password = '', address = '', path] =
    LINE.exec(fromRaw(raw).trim())
      ?.slice(1)
      .map((part) => unescape(part)) ?? [];
  const tokenIsUser = password === 'x-oauth-basic' || (password === '' && user.length >= TOKEN_LENGTH);
  if (!scheme || !(password || tokenIsUser)) return undefined;
  const protocol = scheme.toLowerCase() === 'http' ? 'http' : 'https';
  const host = address.toLowerCase().replace(protocol === 'http' ? /:80$/ : /:443$/, '');
  const [account, secret] = tokenIsUser ? [UNKNOWN_ACCOUNT, user] : [user, password];
  return { tool: 'git', host, protocol, account, active: true, ...(path ? { path } : {}), source, secret };
}

export function parseStoreFile(raw: string, path: string): LoginWithSecret[] {
  return mergeLogins(linesOf(raw).flatMap((line) => parseLine(line, path) ?? []));
}

export function withoutLogins(raw: string): string {
  return linesOf(raw)
    .filter((line) => !parseLine(line, ''))
    .join('');
}

/** git takes the first line that matches, so the active account leads. */
export function storeLines(logins: LoginWithSecret[]): string {
  const encode = (text: string): string =>
    encodeURIComponent(text).replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase());
  return logins
    .toSorted((one, other) => Number(other.active) - Number(one.active))
    .map(({ protocol, account, secret, host, path }) => {
      const rest = path ? `/${path.split('/').map(encode).join('/')}` : '';
      return `${protocol}://${encode(account)}:${encode(secret)}@${encode(host)}${rest}\n`;
    })
    .join('');
}
