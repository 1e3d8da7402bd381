import { existsSync, rmSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import type { Environment } from '../classify/types';
import { outputOf } from '../common/run-program';
import { configHome, readRaw, tilde, toRaw, userHome, writeRaw } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { isThrowaway } from '../home/throwaway';
import { isWindows } from '../platform/choose';
import { appendBlock, type Block, markedBlock, removeBlocks } from './blocks';
import { programsOnPath, withoutShims } from './find-tool';
import type { Journal } from './journal';
import { guardedSourceLine, powerShellScript, scriptFolder, shellScripts } from './shell-scripts';
import type { HardenContext, HardenReport } from './types';
import { addToRegistry, powerShellProfiles, removeFromRegistry, WINDOWS_SCRIPTS } from './windows-path';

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
  if (isWindows) return [...powerShellProfiles(), ...bashFiles(env)];
  const zsh = findShell('zsh', env);
  const fish = findShell('fish', env) ? [join(configHome(env), 'fish', 'config.fish')] : [];
  return [...new Set([...bashFiles(env), ...(zsh ? await zshFiles(zsh, env) : []), ...fish])];
}

function pathBlock(paths: HomePaths, file: string, journal: Journal): Block {
  const script = powerShellScript(paths);
  if (file.endsWith('.ps1'))
    return markedBlock(paths, 'path', [`if (Test-Path -LiteralPath ${script}) { . ${script} }`]);
  // Git Bash makes a login file that reads .bashrc only where there is none, so a new one has to do that itself.
  const isNewLogin =
    isWindows && basename(file) === '.profile' && (journal.data.blocks[file]?.createdFile ?? !existsSync(file));
  const before = isNewLogin ? ['if [ -r ~/.bashrc ]; then . ~/.bashrc; fi'] : [];
  return markedBlock(paths, 'path', [...before, guardedSourceLine(paths, file.endsWith('.fish'))]);
}

export async function addShimsToPath(context: HardenContext, journal: Journal, report: HardenReport): Promise<void> {
  const { paths, env } = context;
  for (const [name, script] of Object.entries({ ...shellScripts(paths), ...(isWindows && WINDOWS_SCRIPTS) })) {
    writeRaw(join(scriptFolder(paths), name), toRaw(script));
  }
  if (isWindows && isThrowaway(paths)) return;
  const changed = isWindows ? addToRegistry(paths, journal) : [];
  for (const file of await startupFiles(env)) {
    const block = pathBlock(paths, file, journal);
    // As Windows PowerShell's `>` writes a profile. Lines in another encoding would damage it.
    if (/^(\xff\xfe|\xfe\xff)/.test(attempt(() => readRaw(file)) ?? '')) {
      report.warnings.push(`${tilde(file, env)} is in UTF-16. Add this as its last line: ${block.lines.join(' ')}`);
      continue;
    }
    const outcome = appendBlock(journal, file, block);
    if (outcome === 'changed') changed.push(tilde(file, env));
    if (outcome === 'read-only') {
      report.warnings.push(`${tilde(file, env)} is read-only. Add this as its last line: ${block.lines.join(' ')}`);
    }
  }
  if (changed.length > 0) report.changes.push(`put the shims first on PATH in ${changed.join(', ')}`);
}

export function removeShimsFromPath({ paths, env }: HardenContext, journal: Journal, report: HardenReport): void {
  const changed = isWindows ? removeFromRegistry(paths, journal) : [];
  changed.push(...removeBlocks(journal, 'path', (file) => pathBlock(paths, file, journal), { env, ...report }));
  rmSync(scriptFolder(paths), { recursive: true, force: true });
  if (changed.length > 0) report.changes.push(`removed the PATH block from ${changed.join(', ')}`);
}
