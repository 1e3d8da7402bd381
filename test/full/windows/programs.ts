import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../../rig';
import type { Machine } from './machine';

export const GIT_FOLDER = 'C:\\git\\libexec\\git-core';
export const BASH = `${GIT_FOLDER}\\bash.exe`;

/** Real git, with Schannel for TLS, and the bash that Git Bash is made from. Neither is put on PATH. */
export function installRealGit(machine: Machine) {
  const built = join(checkout, '.cache/tools/windows-git');
  if (!existsSync(built)) throw new Error(`${built} is missing. Run \`node scripts/setup/heavy/windows-git.mjs\`.`);
  cpSync(built, machine.path('C:\\git'), { recursive: true });
}
