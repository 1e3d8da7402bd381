import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { outputOf } from '../common/run-program';
import { configHome, userHome } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import { shellQuote } from '../diagnostics/printable';
import { type Block, markedBlock } from '../harden/blocks';
import { withoutShims } from '../harden/find-tool';
import { CREDENTIAL_HELPER } from '../harden/runtime';
import type { HomePaths } from '../home/paths';

export interface ConfigEntry {
  scope: string;
  key: string;
  value: string;
}

const CONFIG_FILE_VARIABLES = ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM'];

/** For a git that CmdWarden runs itself: no tracing, no inherited `-c`, no prompt and no way back to a shim. */
export function quietGitEnvironment(env: Environment): Environment {
  const kept = Object.entries(withoutShims(env)).filter(
    ([name]) => !name.startsWith('GIT_') || CONFIG_FILE_VARIABLES.includes(name),
  );
  return { ...Object.fromEntries(kept), GIT_TERMINAL_PROMPT: '0', GIT_ASKPASS: '', GCM_INTERACTIVE: 'never' };
}

/** All config as git reads it in `cwd`, includes too. By default that is outside any repository. */
export async function readGitConfig(git: string, env: Environment, cwd?: string): Promise<ConfigEntry[]> {
  const output = await outputOf(git, ['config', '--list', '--show-scope', '-z'], {
    env: quietGitEnvironment(env),
    cwd,
  });
  if (output === undefined) {
    throw new CwError(
      'CW_CONFIG',
      'git cannot read its config',
      'Run `git config --list`, and correct the file that it names.',
    );
  }
  return [...output.matchAll(/([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)].map(([, scope = '', key = '', value = '']) => ({
    scope,
    key,
    value,
  }));
}

const isOwnHelper = (helper: string): boolean => helper.includes(CREDENTIAL_HELPER) || helper === 'cmdwarden';
export const isGhHelper = (helper: string): boolean =>
  /\sauth\s+git-credential\b/.test(helper) && /\bgh\b/.test(helper);

/** Every `credential.helper` and `credential.URL.helper`, in order. An empty value clears those before it. */
export function helperEntries(config: ConfigEntry[]): ConfigEntry[] {
  return config.filter(({ key }) => /^credential\.(.*\.)?helper$/s.test(key));
}

/** The entries that no later empty `credential.helper` clears. */
export function helpersInEffect(entries: ConfigEntry[]): ConfigEntry[] {
  return entries.slice(entries.findLastIndex(({ key, value }) => key === 'credential.helper' && !value) + 1);
}

/** The helpers that would be in effect without CmdWarden's block. */
export function otherHelpers(config: ConfigEntry[]): ConfigEntry[] {
  const entries = helperEntries(config);
  const isOwn = ({ value }: ConfigEntry, index: number): boolean =>
    isOwnHelper(value || (entries[index + 1]?.value ?? ''));
  return helpersInEffect(entries.filter((entry, index) => !isOwn(entry, index)));
}

/** The global file that git reads last. Creating ~/.gitconfig beside an XDG file would change where git writes. */
export function globalConfigFile(env: Environment): string {
  const classic = join(userHome(env), '.gitconfig');
  return env.GIT_CONFIG_GLOBAL || ([classic, join(configHome(env), 'git', 'config')].find(existsSync) ?? classic);
}

/** git hands a helper to the shell, and takes one that starts with a quote for a name unless `!` comes first. */
export function ownHelper(paths: HomePaths): string {
  const helper = shellQuote(join(paths.bin, CREDENTIAL_HELPER));
  return helper.startsWith('/') ? helper : `!${helper}`;
}

export function helperBlock(paths: HomePaths): Block {
  const value = `"${ownHelper(paths).replace(/["\\]/g, '\\$&')}"`;
  return markedBlock(paths, 'git', ['\thelper =', `\thelper = ${value}`], '[credential]');
}
