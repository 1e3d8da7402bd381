import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { expandTilde } from '../common/paths';
import { fromRaw, linesOf, readRaw, userHome } from '../common/user-files';
import { attempt } from '../diagnostics/error';

export type Settings = Map<string, string>;

/** A raw line's key and value, as npm's ini reader takes them. */
export function settingIn(line: string): [key: string, value: string] | undefined {
  const [, key, text] = /^(?:\xef\xbb\xbf)?\s*["']?([^\s;#="'][^="']*?)["']?\s*=\s*(.*?)\s*$/s.exec(line) ?? [];
  if (key === undefined || text === undefined) return undefined;
  const value = fromRaw(text);
  if (/^".*"$/.test(value)) return [key, attempt(() => JSON.parse(value) as string) ?? value];
  if (/^'.*'$/.test(value)) return [key, value.slice(1, -1)];
  return [
    key,
    value
      .replace(/(?<!\\)[;#].*/, '')
      .replace(/\\([;#\\])/g, '$1')
      .trim(),
  ];
}

export function settingsIn(raw: string | undefined): Settings {
  return new Map(linesOf(raw ?? '').flatMap((line) => [settingIn(line)].filter((setting) => setting !== undefined)));
}

export function settingsInEnvironment(env: Environment): Settings {
  const named = Object.entries(env).flatMap(([name, value]) => {
    const key = /^npm_config_(.+)/i.exec(name)?.[1];
    return key && value
      ? [[key.startsWith('//') ? key : key.toLowerCase().replace(/(?!^)_/g, '-'), value] as const]
      : [];
  });
  return new Map(named);
}

export const defaultUserConfig = (env: Environment): string => join(userHome(env), '.npmrc');

export function userConfig(env: Environment, cwd = userHome(env), flag?: string): string {
  const named = flag ?? settingsInEnvironment(env).get('userconfig');
  return named ? resolve(cwd, expandTilde(named, env.HOME)) : defaultUserConfig(env);
}

/** Of the nearest package, and of the ones above it, since one of those may be its workspace's root. */
export function projectSettings(cwd: string, env: Environment): Settings {
  const file = join(cwd, '.npmrc');
  const isProject = existsSync(join(cwd, 'package.json')) && file !== defaultUserConfig(env);
  const above = dirname(cwd) === cwd ? [] : projectSettings(dirname(cwd), env);
  return new Map([...above, ...(isProject ? settingsIn(attempt(() => readRaw(file))) : [])]);
}
