import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { attempt } from '../diagnostics/error';
import { readRaw, userHome } from '../harden/user-files';
import { type ConfigEntry, isGhHelper, otherHelpers } from './git-config';
import { plainStoreOf } from './git-helpers';
import { HELPER_PREFIX, sourceName } from './login-list';

const USER_INFO = /(https?:\/\/)(?:[^/@:]*:[^/@]+|[^/@:]{20,})@/i;

/** Credentials that git can use and that harden does not move, each with what to do. No line holds a secret. */
export function gitExposures(config: ConfigEntry[], env: Environment): string[] {
  const netrc = attempt(() => readRaw(join(userHome(env), '.netrc'))) ?? '';
  const machines = [...netrc.matchAll(/\bmachine\s+(\S+)/g)].map(([, machine]) => machine).join(', ');
  const inNetrc = `~/.netrc holds a password for ${machines || 'any host'}, which every program can read. Remove those that git uses.`;
  const inConfig = config
    .filter(
      ({ key, value }) =>
        USER_INFO.test(key) ||
        USER_INFO.test(value) ||
        (key.endsWith('.extraheader') && /authorization|token/i.test(value)),
    )
    .map(
      ({ scope, key }) =>
        `git's ${scope} config holds a credential in ${key.replace(USER_INFO, '$1***@')}. Remove it there.`,
    );
  const inHelpers = otherHelpers(config)
    .filter(({ value }) => value && !plainStoreOf(value) && !isGhHelper(value))
    .map(
      ({ value }) =>
        `${sourceName(HELPER_PREFIX + value, env)} keeps its own logins, and still answers a program that runs it directly.`,
    );
  return [...new Set([...(/\bpassword\s/.test(netrc) ? [inNetrc] : []), ...inConfig, ...inHelpers])];
}
