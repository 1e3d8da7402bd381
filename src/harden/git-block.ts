import { resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { tilde } from '../common/user-files';
import type { HomePaths } from '../home/paths';
import {
  globalConfigFile,
  helperBlock,
  helperEntries,
  helpersInEffect,
  isGhHelper,
  otherHelpers,
  ownHelper,
  readGitConfig,
} from '../logins/git-config';
import { type HelperEntry, setFormerHelpers } from '../logins/git-helpers';
import { loginsInStoreFiles } from '../logins/git-store';
import type { LoginWithSecret } from '../vault/types';
import { appendBlock, hasBlock, removeBlocks } from './blocks';
import type { Journal } from './journal';
import type { HardenContext, HardenReport } from './types';

/** Whether git, run in `cwd`, asks CmdWarden's helper and no other. */
export async function ownHelperWins(git: string, paths: HomePaths, env: Environment, cwd?: string): Promise<boolean> {
  const inEffect = helpersInEffect(helperEntries(await readGitConfig(git, env, cwd)));
  return inEffect.length > 0 && inEffect.every(({ value }) => value === ownHelper(paths));
}

/** Why moving gh's login alone would break `git push` or leave the token about, if it would. */
export function gitNeedsGh(helpers: HelperEntry[], ghLogins: LoginWithSecret[], env: Environment): string | undefined {
  if (helpers.some(({ value }) => isGhHelper(value))) return 'git gets its password from gh';
  const shared = loginsInStoreFiles(helpers, env).find(({ secret }) =>
    ghLogins.some((login) => login.secret === secret),
  );
  return shared && `${tilde(shared.source, env)} holds the same token as gh`;
}

export async function addHelperBlock(
  git: string,
  context: HardenContext,
  journal: Journal,
  report: HardenReport,
): Promise<void> {
  const { paths, env, cwd, vault } = context;
  const file = resolve(cwd, globalConfigFile(env));
  const block = helperBlock(paths);
  setFormerHelpers(vault, otherHelpers(await readGitConfig(git, env)));
  if (journal.data.blocks[file] && hasBlock(file, block) && (await ownHelperWins(git, paths, env))) return;
  const outcome = appendBlock(journal, file, block);
  if (outcome === 'changed') report.changes.push(`made CmdWarden git's credential helper in ${tilde(file, env)}`);
  if (outcome === 'read-only') {
    const lines = [block.header, ...block.lines].map((line) => `\`${line?.trim()}\``).join(', ');
    report.warnings.push(`${tilde(file, env)} is read-only. Add these as its last lines: ${lines}`);
  } else if (!(await ownHelperWins(git, paths, env))) {
    report.warnings.push(
      'git still asks another credential helper. `git config --show-origin --get-regexp helper` shows which.',
    );
  }
}

export function removeHelperBlock({ paths, env, vault }: HardenContext, journal: Journal, report: HardenReport): void {
  for (const file of removeBlocks(journal, 'git', () => helperBlock(paths), { env, ...report }))
    report.changes.push(`gave git its own credential helpers back in ${file}`);
  setFormerHelpers(vault, []);
}
