import {
  askFormerHelpers,
  type CredentialQuery,
  eraseFromFormerHelper,
  helperOfSource,
  queryFor,
  runCredential,
} from '../../src/logins/git-helpers';
import { holdsLogin, mergeLogins, sameAccount, vaultLogins } from '../../src/logins/login-list';
import type { Login, LoginWithSecret } from '../../src/vault/types';
import type { Agent } from '../agent';
import { agentsGit } from './real-tool';

export type Query = CredentialQuery & Pick<Login, 'protocol'>;

/** Saves a login for git as the one to use on its host, in the place of `replaced` if that is given. */
export function saveGitLogin({ store: { vault } }: Agent, login: LoginWithSecret, replaced?: Login): void {
  const others = vaultLogins(vault, 'git').filter((other) => !replaced || !sameAccount(other, replaced));
  vault.replaceLogins('git', mergeLogins([login, ...others]));
}

export function removeGitLogin({ store: { vault } }: Agent, login: Login): void {
  vault.replaceLogins('git', mergeLogins(vaultLogins(vault, 'git').filter((other) => !sameAccount(other, login))));
}

/** Moves what a helper from before harden holds or mints for this host into the vault. */
export async function adoptFromFormerHelpers(agent: Agent, query: Query, replaced?: Login): Promise<Login | undefined> {
  const git = agentsGit(agent);
  const found = git && (await askFormerHelpers(agent.store.vault, git, agent.desktop.env, query));
  if (!found) return undefined;
  const { username, password, source, refreshes } = found;
  const { protocol, host, path } = query;
  const active = replaced?.active ?? true;
  const login = { tool: 'git', protocol, host, path, account: username, active, source, refreshes };
  const saved = { ...login, secret: password };
  if (!holdsLogin(vaultLogins(agent.store.vault, 'git'), saved)) saveGitLogin(agent, saved, replaced);
  if (!agent.store.policy.pins.git?.keepLogin) {
    await eraseFromFormerHelper(git, agent.desktop.env, source, { ...query, username, password });
  }
  return login;
}

/** A helper that mints its values knows when they expire, so it is asked whenever git would have asked it. */
export async function freshLogin(agent: Agent, login: Login): Promise<Login> {
  return (login.refreshes && (await adoptFromFormerHelpers(agent, queryFor(login), login))) || login;
}

/** Tells a login's own helper that a server rejected its value, and asks for a new one. False when none differs. */
export async function renew(agent: Agent, login: Login): Promise<boolean> {
  const git = agentsGit(agent);
  if (!login.refreshes || !git) return false;
  const password = agent.store.vault.secretOf(login);
  const isRenewed = async (): Promise<boolean> => {
    const fresh = await freshLogin(agent, login);
    return fresh.account === login.account && agent.store.vault.secretOf(fresh) !== password;
  };
  // For some helpers erasing means logging out, so that comes second.
  if (await isRenewed()) return true;
  await runCredential(git, agent.desktop.env, helperOfSource(login.source), 'reject', { ...queryFor(login), password });
  return isRenewed();
}
