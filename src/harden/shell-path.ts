import { existsSync, rmSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import type { Environment } from '../classify/types';
import type { HomePaths } from '../home/paths';
import { appendBlock, type Block, filesWithBlock, markedBlock, removeBlock } from './blocks';
import type { Journal } from './journal';
import { programsOnPath, withoutShims } from './pin';
import { outputOf } from './run-program';
import { guardedSourceLine, scriptFolder, shellScripts } from './shell-scripts';
import type { HardenContext, HardenReport } from './types';
import { configHome, tilde, toRaw, userHome, writeRaw } from './user-files';

export type Shell = 'bash' | 'zsh' | 'fish';

export function findShell(shell: Shell, env: Environment): string | undefined {
  const own = env.SHELL && basename(env.SHELL) === shell && existsSync(env.SHELL) ? env.SHELL : undefined;
  return own ?? programsOnPath(shell, env.PATH)[0];
}

/** bash reads only the first login file that exists. Desktop sessions read `.profile` whichever that is. */
function bashFiles(env: Environment): string[] {
  const home = userHome(env);
  const profile = join(home, '.profile');
  const login = ['.bash_profile', '.bash_login'].map((name) => join(home, name)).find(existsSync) ?? profile;
  return [login, ...[profile].filter(existsSync), join(home, '.bashrc')];
}

/** ZDOTDIR is often set in `.zshenv` and not exported, so only zsh knows it. */
async function zshFiles(zsh: string, env: Environment): Promise<string[]> {
  const first = env.ZDOTDIR || userHome(env);
  const output = await outputOf(zsh, ['-c', 'printf "\\0%s\\0" "${ZDOTDIR-}"'], { env: withoutShims(env) });
  const told = output?.split('\0').at(-2) ?? '';
  const later = isAbsolute(told) ? told : first;
  const last = [join(later, '.zlogin')].filter(existsSync);
  return [join(first, '.zshenv'), join(later, '.zprofile'), join(later, '.zshrc'), ...last];
}

async function startupFiles(env: Environment): Promise<string[]> {
  const zsh = findShell('zsh', env);
  const fish = findShell('fish', env) ? [join(configHome(env), 'fish', 'config.fish')] : [];
  return [...new Set([...bashFiles(env), ...(zsh ? await zshFiles(zsh, env) : []), ...fish])];
}

function pathBlock(paths: HomePaths, file: string): Block {
  return markedBlock(paths, 'path', [guardedSourceLine(paths, file.endsWith('.fish'))]);
}

export async function addShimsToPath(context: HardenContext, journal: Journal, report: HardenReport): Promise<void> {
  const { paths, env } = context;
  for (const [name, script] of Object.entries(shellScripts(paths))) {
    writeRaw(join(scriptFolder(paths), name), toRaw(script));
  }
  const changed: string[] = [];
  for (const file of await startupFiles(env)) {
    const block = pathBlock(paths, file);
    const outcome = appendBlock(journal, file, block);
    if (outcome === 'changed') changed.push(tilde(file, env));
    if (outcome === 'read-only') {
      report.warnings.push(`${tilde(file, env)} is read-only. Add this as its last line: ${block.lines.join(' ')}`);
    }
  }
  if (changed.length > 0) report.changes.push(`put the shims first on PATH in ${changed.join(', ')}`);
}

export function removeShimsFromPath({ paths, env }: HardenContext, journal: Journal, report: HardenReport): void {
  const changed: string[] = [];
  for (const file of filesWithBlock(journal, 'path')) {
    const outcome = removeBlock(journal, file, pathBlock(paths, file));
    if (outcome === 'changed') changed.push(tilde(file, env));
    if (outcome === 'read-only') report.warnings.push(`${tilde(file, env)} is read-only. Delete its CmdWarden block.`);
  }
  rmSync(scriptFolder(paths), { recursive: true, force: true });
  if (changed.length > 0) report.changes.push(`removed the PATH block from ${changed.join(', ')}`);
}
