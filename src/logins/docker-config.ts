import { join, resolve } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser/lib/esm/main.js';
import { hubOr } from '../classify/tools/docker';
import type { Environment } from '../classify/types';
import { breakOf, fromRaw, toRaw, userHome } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import type { LoginWithSecret } from '../vault/types';

export const OWN_STORE = 'cmdwarden';
/** The user name that marks a secret as an identity token. */
export const TOKEN_USER = '<token>';

export interface DockerConfig {
  auths?: Record<string, { auth?: string; identitytoken?: string; username?: string; password?: string } | null>;
  credsStore?: string;
  credHelpers?: Record<string, string>;
  currentContext?: string;
  cliPluginsExtraDirs?: string[];
}

/** What docker and its helpers pass each other. */
export interface HelperLogin {
  ServerURL: string;
  Username: string;
  Secret: string;
}

export function dockerFolder(env: Environment, cwd = userHome(env), flag?: string): string {
  return resolve(cwd, flag || env.DOCKER_CONFIG || join(userHome(env), '.docker'));
}

export function parseDockerConfig(path: string, raw: string | undefined): DockerConfig {
  const text = fromRaw(raw ?? '').replace(/^\uFEFF/, '');
  const config = attempt(() => JSON.parse(text.trim() || '{}') as unknown);
  if (typeof config === 'object' && config && !Array.isArray(config)) return config;
  throw new CwError('CW_CONFIG', `${path} is not a JSON object`);
}

/** Changes values in place, and leaves the rest of the text as it is. `undefined` removes one. */
export function editDockerConfig(raw: string, edits: [path: string[], value: unknown][]): string {
  const [, mark = '', text = ''] = /^(\uFEFF?)(.*)$/s.exec(fromRaw(raw)) ?? [];
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? '\t';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: breakOf(raw) };
  const edit = (before: string, [path, value]: (typeof edits)[number]): string =>
    applyEdits(before, modify(before, path, value, { formattingOptions }));
  return toRaw(mark + edits.reduce(edit, text));
}

/** A registry's host, however a server's address is spelled. */
export function registryHost(server: string): string {
  const [host = ''] = server
    .trim()
    .toLowerCase()
    .replace(/^\w+:\/\//, '')
    .split('/');
  return host && hubOr(host);
}

/** `path` holds the address as docker spells it, since Docker Hub keeps several entries under one host. */
export function dockerLogin({ ServerURL, Username, Secret }: HelperLogin, source: string): LoginWithSecret {
  const host = registryHost(ServerURL);
  return {
    tool: 'docker',
    protocol: 'https',
    host,
    path: ServerURL,
    account: Username,
    active: true,
    source,
    secret: Secret,
  };
}
