import { type CredentialQuery, askFormerHelpers, eraseFromFormerHelper } from '../../src/logins/git-helpers';
import { mergeLogins, vaultLogins } from '../../src/logins/login-list';
import type { Login, LoginWithSecret } from '../../src/vault/types';
import type { Agent } from '../agent';
import { agentsGit } from './real-tool';

/** Saves a login for git as the one to use on its host. */
export function saveGitLogin({ store: { vault } }: Agent, login: LoginWithSecret): void {
  vault.replaceLogins('git', mergeLogins([login, ...vaultLogins(vault, 'git')]));
}

/** Moves what a helper from before harden holds or mints for this host into the vault. */
export async function adoptFromFormerHelpers(agent: Agent, query: CredentialQuery): Promise<Login | undefined> {
  const git = agentsGit(agent);
  const found = git && (await askFormerHelpers(agent.store.vault, git, agent.desktop.env, query));
  if (!found) return undefined;
  const { username, password, source, refreshes } = found;
  const protocol = query.protocol as Login['protocol'];
  const login = {
    tool: 'git',
    protocol,
    host: query.host,
    path: query.path,
    account: username,
    active: true,
    source,
    refreshes,
  };
  saveGitLogin(agent, { ...login, secret: password });
  if (!agent.store.policy.pins.git?.keepLogin) {
    await eraseFromFormerHelper(git, agent.desktop.env, source, { ...query, username, password });
  }
  return login;
}

/** Asks a login's own helper for a new value. False when it has none that differs. */
export async function renew(agent: Agent, login: Login): Promise<boolean> {
  if (!login.refreshes) return false;
  const before = agent.store.vault.secretOf(login);
  const renewed = await adoptFromFormerHelpers(agent, login);
  return renewed?.account === login.account && agent.store.vault.secretOf(renewed) !== before;
}
