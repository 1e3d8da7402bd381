import { join, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { fromRaw, linesOf, readRaw, userHome } from '../common/user-files';
import type { LoginWithSecret } from '../vault/types';

export type Settings = Record<string, string>;
export type FileKind = 'config' | 'credentials';

export const STATIC_KEYS = ['aws_access_key_id', 'aws_secret_access_key', 'aws_session_token', 'aws_security_token'];
export const SSO_KEYS = ['sso_session', 'sso_start_url', 'sso_region', 'sso_account_id', 'sso_role_name'];
export const CACHE = 'cache';

/** One line of a file, with the section that it is in. */
export interface Line {
  raw: string;
  section: string;
  key?: string;
  value?: string;
}

export const awsFolder = (env: Environment): string => join(userHome(env), '.aws');

export function awsFile(env: Environment, kind: FileKind): string {
  const named = kind === 'config' ? env.AWS_CONFIG_FILE : env.AWS_SHARED_CREDENTIALS_FILE;
  return named ? resolve(userHome(env), named.replace(/^~\//, '')) : join(awsFolder(env), kind);
}

/** Python's INI dialect, in which a line that is indented further continues the one before it. */
export function parseLines(raw: string): Line[] {
  let section = '';
  let indent = Infinity;
  return linesOf(raw).map((line) => {
    const text = fromRaw(line).replace(/^\uFEFF/, '');
    const depth = text.search(/\S/);
    if (/^\s*([#;]|$)/.test(text) || depth > indent) return { raw: line, section };
    const [, header, key, value] = /^\[(.+)\]|^([^=:]+)[=:](.*)/.exec(text.trim()) ?? [];
    section = header?.trim() ?? section;
    indent = key ? depth : Infinity;
    return { raw: line, section, key: key?.trim().toLowerCase(), value: value?.trim() };
  });
}

/** Undefined for a section that is no profile. */
export function profileOf(section: string, kind: FileKind): string | undefined {
  if (kind === 'credentials' || section === 'default') return section || undefined;
  return /^profile\s+(["']?)(.+)\1$/.exec(section)?.[2];
}

export function settingsOf(lines: Line[]): Settings {
  return Object.fromEntries(lines.flatMap(({ key, value = '' }) => (key ? [[key, value]] : [])));
}

export const heldSettings = ({ secret }: LoginWithSecret): Settings => JSON.parse(secret) as Settings;

/** Each profile's settings in the vault. As in aws, the credentials file beats the config file. */
export function heldProfiles(logins: LoginWithSecret[]): Map<string, Settings> {
  const profiles = new Map<string, Settings>();
  for (const kind of ['config', 'credentials']) {
    for (const login of logins.filter(({ path }) => path === kind)) {
      profiles.set(login.account, { ...profiles.get(login.account), ...heldSettings(login) });
    }
  }
  return profiles;
}

export function profilesInFiles(env: Environment): Map<string, Settings> {
  const profiles = new Map<string, Settings>();
  for (const kind of ['config', 'credentials'] as const) {
    for (const line of parseLines(readRaw(awsFile(env, kind)) ?? '')) {
      const name = profileOf(line.section, kind);
      if (name) profiles.set(name, { ...profiles.get(name), ...settingsOf([line]) });
    }
  }
  return profiles;
}
