import type { Environment } from '../classify/types';
import { linesOf, tilde, toRaw, withLinesAdded } from '../common/user-files';
import type { Login, LoginWithSecret } from '../vault/types';
import { type FileFormat, fileStore } from './file-store';
import { defaultUserConfig, settingIn, settingsIn, settingsInEnvironment, userConfig } from './npmrc';

const CREDENTIAL_KEY = /^(\/\/([^/]+?)(?:\/.*?)?):(_authToken|_auth|_password)$/;
const MARK = /^((?:\xef\xbb\xbf)?); (\/\/\S+) is in CmdWarden's vault(\r?\n)?$/;
/** Left by an `npm logout` that was cut short. */
export const LEFT_PLACEHOLDER = /^(cwph\w{32}|Y3dwa\S+)$/;

/** `_authToken`, `_auth` or `_password`. */
export const kindOf = ({ account }: Login): string => account.split(' ')[0] ?? '';
/** The key in `.npmrc`. `path` holds the registry as it is spelled there, since npm compares it letter for letter. */
export const keyOf = (login: Login): string => `${login.path}:${kindOf(login)}`;

function loginOf(key: string, secret: string, source: string, env: Environment, urls: string[]): LoginWithSecret[] {
  const [, path, authority, kind] = CREDENTIAL_KEY.exec(key) ?? [];
  if (!authority || /\s/.test(key) || !secret || secret.includes('${')) return [];
  const host = authority.toLowerCase().replace(/:443$/, '');
  const isPlain =
    /^(localhost|127\.[\d.]+|\[::1\])(:|$)/.test(host) || urls.some((url) => url.startsWith(`http://${host}`));
  const account = source === defaultUserConfig(env) ? `${kind}` : `${kind} in ${source}`;
  const protocol = isPlain ? 'http' : 'https';
  return [
    {
      tool: 'npm',
      host,
      protocol,
      path,
      account,
      active: true,
      source,
      secret,
    },
  ];
}

const lineOf = (key: string, value: string): string =>
  toRaw(`${key}=${/[\s;#="'\\]/.test(value) ? JSON.stringify(value) : value}`);

export const npmFormat: FileFormat = {
  files: ({ env, held }) => [defaultUserConfig(env), userConfig(env), ...held.map(({ source }) => source)],

  take(path, raw, { env }) {
    const settings = settingsIn(raw);
    const urls = [...settings.values(), ...settingsInEnvironment(env).values()];
    const found = [...settings].flatMap(([key, value]) => loginOf(key, value, path, env, urls));
    const keys = found.map(keyOf);
    const lines = linesOf(raw).filter((line) => !keys.includes(MARK.exec(line)?.[2] ?? ''));
    const rest = lines.map((line) => {
      const [key = ''] = settingIn(line) ?? [];
      const [start, end] = [/^\xef\xbb\xbf/, /\r?\n$/].map((edge) => edge.exec(line)?.[0] ?? '');
      return keys.includes(key) ? `${start}; ${key} is in CmdWarden's vault${end}` : line;
    });
    const unbound = ['_auth', '_authToken', '_password'].filter((key) => settings.has(key));
    const logins = found.filter(({ secret }) => !LEFT_PLACEHOLDER.test(secret));
    const warnings = unbound.map(
      (key) => `${key} in ${tilde(path, env)} names no registry, so it stays. \`npm config fix\` binds it to one.`,
    );
    return { logins, rest: rest.join(''), warnings };
  },

  put(_path, raw, logins) {
    if (raw === undefined && logins.length === 0) return undefined;
    const present = settingsIn(raw);
    const missing = new Map(logins.filter((login) => !present.has(keyOf(login))).map((login) => [keyOf(login), login]));
    const lines = linesOf(raw ?? '').map((line) => {
      const [marked, start, key = '', end = ''] = MARK.exec(line) ?? [];
      const login = missing.get(key);
      missing.delete(key);
      return login ? `${start}${lineOf(key, login.secret)}${end}` : marked ? (start ?? '') : line;
    });
    return withLinesAdded(
      lines.join(''),
      [...missing].map(([key, { secret }]) => lineOf(key, secret)),
    );
  },
};

export const npmStore = fileStore('npm', npmFormat);
