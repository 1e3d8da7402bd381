import { join } from 'node:path';
import type { Document, Node, YAMLMap } from 'yaml';
import { breakOf, fromRaw, readRaw, toRaw } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import type { Login, LoginWithSecret } from '../vault/types';
import { mergeLogins, UNKNOWN_ACCOUNT } from './login-list';

export const TOKEN_KEY = 'oauth_token';
export const hostsPath = (dir: string): string => join(dir, 'hosts.yml');
export const configPath = (dir: string): string => join(dir, 'config.yml');

export type Settings = Record<string, unknown>;
const settingsOf = (value: unknown): Settings => (typeof value === 'object' ? { ...value } : {});
const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** One of gh's YAML files. Edits keep its comments, line breaks and byte order mark. */
export interface GhFile {
  path: string;
  values(): Settings;
  set(keys: string[], value: unknown, comment?: string): void;
  remove(keys: string[]): void;
  /** The content to write, which is the old one when nothing was edited. */
  raw(): string;
}

/** Every value is read as text, as gh does: an account may be called `007`. */
export async function openGhFile(path: string, raw = readRaw(path) ?? ''): Promise<GhFile> {
  const { isMap, isScalar, parseDocument } = await import('./yaml');
  const text = fromRaw(raw);
  const document: Document = parseDocument(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'), {
    schema: 'failsafe',
  });
  const [error] = document.errors;
  if (error || !(isMap(document.contents) || ['', 'null', '~'].includes(String(document.contents ?? '')))) {
    // The parser's own message quotes the line, which may hold a token.
    const where = error?.linePos ? ` (line ${error.linePos[0].line})` : '';
    throw new CwError('CW_CONFIG', `${path} is not a YAML mapping${where}`);
  }
  let edited = false;

  const mapAt = (keys: string[]): YAMLMap => {
    if (!isMap(document.contents)) document.contents = document.createNode({});
    return keys.reduce((map, key) => {
      if (!isMap(map.get(key))) map.set(key, document.createNode({}));
      return map.get(key) as YAMLMap;
    }, document.contents as YAMLMap);
  };

  return {
    path,
    values: () => settingsOf(document.toJS()),
    set(keys, value, comment) {
      if (document.getIn(keys) === value) return;
      const map = mapAt(keys.slice(0, -1));
      if (map.items.length === 0) map.flow = false;
      map.set(keys.at(-1), comment ? Object.assign(document.createNode(value), { comment }) : value);
      edited = true;
    },
    remove(keys) {
      if (!document.hasIn(keys)) return;
      const map = mapAt(keys.slice(0, -1));
      const index = map.items.findIndex(({ key }) => (isScalar(key) ? key.value : key) === keys.at(-1));
      const [removed] = map.items.splice(index, 1);
      const next = map.items[index]?.key;
      const above = (removed?.key as Node).commentBefore;
      const join = (...comments: (string | null | undefined)[]): string => comments.filter(Boolean).join('\n');
      if (above && isScalar(next)) next.commentBefore = join(above, next.commentBefore);
      else if (above) map.comment = join(above, map.comment);
      edited = true;
    },
    raw() {
      if (!edited) return raw;
      const indent = /^ +(?=[^\s#])/m.exec(text)?.[0].length ?? 4;
      const body = document.toString({ indent, lineWidth: 0 }).replaceAll('\n', breakOf(text));
      return toRaw((text.startsWith('\uFEFF') ? '\uFEFF' : '') + body);
    },
  };
}

export function ghLogin(host: string, account: string, source: string, secret: string): LoginWithSecret {
  const protocol = host === 'github.localhost' ? 'http' : 'https';
  return { tool: 'gh', host, protocol, account, active: true, source, secret };
}

/** Every account that hosts.yml lists, in its old or its multi-account form. `secret` is empty without a token. */
export function listedAccounts(hosts: GhFile): LoginWithSecret[] {
  return Object.entries(hosts.values()).flatMap(([key, value]) => {
    const host = settingsOf(value);
    const users = settingsOf(host.users);
    const active = textOf(host.user) || (textOf(host[TOKEN_KEY]) && UNKNOWN_ACCOUNT);
    const accounts = new Set([...Object.keys(users), active].filter(Boolean));
    return [...accounts].map((account) => {
      const token = (account === active && textOf(host[TOKEN_KEY])) || textOf(settingsOf(users[account])[TOKEN_KEY]);
      return { ...ghLogin(key.toLowerCase(), account, hosts.path, token), active: account === active };
    });
  });
}

export function loginsInFile(hosts: GhFile): LoginWithSecret[] {
  return mergeLogins(listedAccounts(hosts)).filter((login) => login.secret);
}

/** The host as the file spells it. */
export function hostKey(hosts: GhFile, host: string): string {
  return Object.keys(hosts.values()).find((key) => key.toLowerCase() === host) ?? host;
}

export function hostSettings(hosts: GhFile, host: string): Settings {
  return settingsOf(hosts.values()[hostKey(hosts, host)]);
}

export function removeTokens(hosts: GhFile): void {
  for (const [key, host] of Object.entries(hosts.values())) {
    hosts.remove([key, TOKEN_KEY]);
    for (const account of Object.keys(settingsOf(settingsOf(host).users))) {
      hosts.remove([key, 'users', account, TOKEN_KEY]);
    }
  }
}

/** Lists the logins, each with the token that `tokenFor` gives it or none. A host's only account keeps the old form. */
export function listAccounts<T extends Login>(
  hosts: GhFile,
  logins: T[],
  tokenFor: (login: T) => string | undefined,
): void {
  for (const login of logins) {
    const key = hostKey(hosts, login.host);
    const settings = hostSettings(hosts, login.host);
    const alone = logins.filter(({ host }) => host === login.host).length === 1;
    const oldForm = alone && 'user' in settings && !('users' in settings);
    const token = tokenFor(login);
    const putToken = (...keys: string[]): void =>
      token ? hosts.set([key, ...keys, TOKEN_KEY], token) : hosts.remove([key, ...keys, TOKEN_KEY]);
    if (!oldForm) {
      if (!Object.hasOwn(settingsOf(settings.users), login.account)) hosts.set([key, 'users', login.account], '');
      putToken('users', login.account);
    }
    if (login.active) {
      hosts.set([key, 'user'], login.account);
      putToken();
    }
  }
}
