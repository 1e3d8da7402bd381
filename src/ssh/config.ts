import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { splitWords } from '../classify/split-words';
import type { Environment } from '../classify/types';
import { entriesOf } from '../common/paths';
import { userHome } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { matchesPattern } from '../policy/pattern';

/** A keyword in lower case, and its values. */
export type Setting = [keyword: string, values: string[]];

const MAX_FILES = 256;
const MAX_FILE_BYTES = 16 << 20;

export const sshFolder = (env: Environment): string => join(userHome(env), '.ssh');
export const sshConfig = (env: Environment): string => join(sshFolder(env), 'config');

export function expandHome(path: string, env: Environment): string {
  return path.replace(/^(~|%d|\$\{HOME\})(?=\/)/, () => userHome(env));
}

/** Empty for anything but a plain file of a sane size, so that a pipe cannot hold up the agent. */
export function plainText(path: string, maxBytes = MAX_FILE_BYTES): string {
  const stat = attempt(() => statSync(path));
  return (stat?.isFile() && stat.size <= maxBytes && attempt(() => readFileSync(path, 'utf8'))) || '';
}

export function settingIn(line: string): Setting[] {
  const [, keyword, rest = ''] = /^\s*"?(\w+)"?[\s=]+(.*)/.exec(line) ?? [];
  return keyword ? [[keyword.toLowerCase(), splitWords(rest, { comments: true }) ?? [rest]]] : [];
}

/** Every setting of a config and what it includes, whichever host it is for. Nothing is run, as `Match exec` would be. */
export function allSettings(path: string, env: Environment, seen = new Set<string>()): Setting[] {
  if (seen.has(path) || seen.add(path).size > MAX_FILES) return [];
  const included = (pattern: string): Setting[] =>
    filesMatching(resolve(sshFolder(env), expandHome(pattern, env))).flatMap((file) => allSettings(file, env, seen));
  return plainText(path)
    .split('\n')
    .flatMap(settingIn)
    .flatMap((setting) => (setting[0] === 'include' ? setting[1].flatMap(included) : [setting]));
}

/** `?` and `[…]` count as `*`, which finds too much and never too little. */
export function filesMatching(pattern: string): string[] {
  if (!/[*?[]/.test(pattern)) return [pattern];
  const name = basename(pattern).replace(/\?|\[.*\]/g, '*');
  return filesMatching(dirname(pattern)).flatMap((folder) =>
    entriesOf(folder).filter((path) => matchesPattern(name, basename(path))),
  );
}

export function valuesOf(settings: Setting[], wanted: string): string[] {
  return [...new Set(settings.flatMap(([keyword, values]) => (keyword === wanted ? values : [])))];
}

/** Whether a connection may outlast its command, or carry more than that command. */
export function sharesConnection(settings: Setting[]): boolean {
  return settings.some(
    ([keyword, [value = '']]) =>
      /^(controlmaster|(local|remote|dynamic)forward)$/.test(keyword) && !/^(no|false)$/i.test(value),
  );
}
