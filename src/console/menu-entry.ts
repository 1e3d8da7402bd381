import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { tilde, userHome } from '../common/user-files';
import { appendBlock, type Block, filesWithBlock, markedBlock, removeBlock } from '../harden/blocks';
import type { Journal } from '../harden/journal';
import { readText } from '../home/files';
import type { HomePaths } from '../home/paths';

const FILE = 'cmdwarden-vault.desktop';

/** The desktop entry specification quotes an argument, and then escapes the whole value once more. */
function execArgument(text: string): string {
  return `"${text.replace(/["`$\\]/g, '\\$&')}"`.replaceAll('\\', '\\\\').replaceAll('%', '%%');
}

/** The menu does not read shell profiles, so the entry names this home's own `cw`. */
function entryOf(paths: HomePaths): Block {
  const lines = (readText(join(import.meta.dirname, FILE)) ?? '')
    .replace(/^Exec=cw/m, () => `Exec=${execArgument(join(paths.bin, 'cw'))}`)
    .replace(/^Icon=.*/m, () => `Icon=${join(paths.runtime, 'current', 'page.svg').replaceAll('\\', '\\\\')}`);
  return markedBlock(paths, 'menu', lines.trimEnd().split('\n'));
}

/** Says what changed. It is added once, so that an entry that the person edited or deleted stays so. */
export function addMenuEntry(paths: HomePaths, env: Environment, journal: Journal): string[] {
  const path = join(env.XDG_DATA_HOME || join(userHome(env), '.local', 'share'), 'applications', FILE);
  if (journal.data.blocks[path] || existsSync(path) || appendBlock(journal, path, entryOf(paths)) !== 'changed')
    return [];
  return [`added CmdWarden Vault to the application menu, in ${tilde(path, env)}`];
}

export function removeMenuEntry(paths: HomePaths, env: Environment, journal: Journal): string[] {
  return filesWithBlock(journal, 'menu')
    .filter((path) => removeBlock(journal, path, entryOf(paths)) === 'changed')
    .map((path) => `removed the menu entry ${tilde(path, env)}`);
}
