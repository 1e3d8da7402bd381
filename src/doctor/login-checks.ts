import type { CommandContext } from '../cli/context';
import { findRealTool } from '../harden/find-tool';
import { ownHelperWins } from '../harden/git-block';
import { ghConfigDir } from '../logins/gh-config';
import { hostsPath, listedAccounts, openGhFile } from '../logins/gh-files';
import { entriesInReach, withKeyringTokens } from '../logins/gh-keyring';
import { tokenVariables } from '../logins/gh-store';
import { isGhHelper, otherHelpers, readGitConfig } from '../logins/git-config';
import { gitExposures } from '../logins/git-exposure';
import { loginsInStoreFiles } from '../logins/git-store';
import { loginName, sourceName } from '../logins/login-list';
import type { Login } from '../vault/types';
import { drift, type Finding, type HardenedTools, ok, orOk, problem, warning } from './finding';

export function checkStock(tool: string, logins: Login[], keepLogin: boolean, { env }: CommandContext): Finding[] {
  const findings = logins.map((login) => {
    const message = `${loginName(login)} is in ${sourceName(login.source, env)}, outside the vault`;
    return keepLogin
      ? warning('logins', `${message}, as --keep-login asked`, `To move it, run \`cw harden ${tool}\`.`)
      : drift('logins', message);
  });
  return orOk(findings, 'logins', `no token is in ${tool}'s own store`);
}

export async function checkGhLogins(context: CommandContext, { gh }: HardenedTools): Promise<Finding[]> {
  if (!gh) return [];
  const { env } = context;
  const accounts = listedAccounts(await openGhFile(hostsPath(ghConfigDir(env))));
  const logins = withKeyringTokens(accounts, await entriesInReach(env, accounts));
  const variables = tokenVariables(env).map(({ name }) =>
    warning(
      'logins',
      `${name} is set, and every program started from this shell can read it`,
      'Remove it from where it is set.',
    ),
  );
  return [...checkStock('gh', logins, gh.keepLogin, context), ...variables];
}

export async function checkGitConfig(context: CommandContext, tools: HardenedTools): Promise<Finding[]> {
  const { paths, env, cwd } = context;
  const git = findRealTool('git', env.PATH, paths);
  if (!git) return [];
  const helpers = otherHelpers(await readGitConfig(git, env));
  if (!tools.git) {
    const cutOff = tools.gh?.keepLogin === false && helpers.some(({ value }) => isGhHelper(value));
    return cutOff
      ? [problem('git', 'git asks the real gh for its password, which has none', 'Run `cw harden git`.')]
      : [];
  }
  let helper = ok('git', 'CmdWarden is its only credential helper');
  if (!(await ownHelperWins(git, paths, env))) {
    helper = drift('git', 'CmdWarden is not its only credential helper');
  } else if (!(await ownHelperWins(git, paths, env, cwd))) {
    const fix = 'Remove the line that `git config --show-origin --get-regexp helper` shows after those of CmdWarden.';
    helper = problem('git', 'this repository has a credential helper of its own', fix);
  }
  return [
    helper,
    ...checkStock('git', loginsInStoreFiles(helpers, env), tools.git.keepLogin, context),
    ...gitExposures(await readGitConfig(git, env, cwd), env).map(({ message, fix }) => warning('logins', message, fix)),
  ];
}
