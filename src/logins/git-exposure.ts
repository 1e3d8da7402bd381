import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { readRaw, userHome } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { type ConfigEntry, isGhHelper, otherHelpers } from './git-config';
import { plainStoreOf } from './git-helpers';
import { HELPER_PREFIX, sourceName } from './login-list';

/** A password in a URL, or a user name that is long enough to be a token. */
const USER_INFO = /(https?:\/\/)(?:[^/@:]*:[^/@]+|[^/@:]{20,})@/i;

export interface Exposure {
  message: string;
  fix: string;
}

function inNetrc(env: Environment): Exposure[] {
  const netrc = attempt(() => readRaw(join(userHome(env), '.netrc'))) ?? '';
  const machines = [...netrc.matchAll(/\bmachine\s+(\S+)/g)].map(([, machine]) => machine).join(', ');
  const message = `~/.netrc holds a password for ${machines || 'any host'}, which every program can read`;
  return /\bpassword\s/.test(netrc) ? [{ message, fix: 'Remove those that git uses.' }] : [];
}

function holdsCredential({ key, value }: ConfigEntry): boolean {
  return (
    USER_INFO.test(key) || USER_INFO.test(value) || (key.endsWith('.extraheader') && /authorization|token/i.test(value))
  );
}

/** Credentials that git can use and that harden does not move. No text holds a secret. */
export function gitExposures(config: ConfigEntry[], env: Environment): Exposure[] {
  const inConfig = config.filter(holdsCredential).map(({ scope, key }) => ({
    message: `git's ${scope} config holds a credential in ${key.replace(USER_INFO, '$1***@')}`,
    fix: 'Remove it there.',
  }));
  const helpers = otherHelpers(config).filter(({ value }) => value && !plainStoreOf(value) && !isGhHelper(value));
  const inHelpers = [...new Set(helpers.map(({ value }) => sourceName(HELPER_PREFIX + value, env)))].map((name) => ({
    message: `${name} keeps its own logins, and still answers a program that runs it directly`,
    fix: 'Log out of it if you do not need it.',
  }));
  return [...inNetrc(env), ...inConfig, ...inHelpers];
}
