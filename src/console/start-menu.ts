import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Journal } from '../harden/journal';
import type { HomePaths } from '../home/paths';
import { shimFile } from '../platform/files';
import { knownFolder, system } from '../platform/windows/addon';

/** Says what changed. It is added once, so that a shortcut that the person moved or deleted stays so. */
export function addStartMenuEntry(paths: HomePaths, journal: Journal): string[] {
  const path = join(knownFolder('startMenu'), 'CmdWarden Vault.lnk');
  if (journal.data.shortcut || existsSync(path)) return [];
  journal.record((data) => (data.shortcut = path));
  mkdirSync(dirname(path), { recursive: true });
  system().writeShortcut(path, shimFile(paths, 'cw'), 'vault --from-menu');
  return ['added CmdWarden Vault to the Start Menu'];
}

export function removeStartMenuEntry(journal: Journal): string[] {
  const { shortcut } = journal.data;
  if (!shortcut) return [];
  rmSync(shortcut, { force: true });
  journal.record((data) => delete data.shortcut);
  return ['removed CmdWarden Vault from the Start Menu'];
}
