// `gh auth` needs every account in its config, and refuses to log in beside a token variable.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { writeRaw } from '../../src/common/user-files';
import { attempt, CwError } from '../../src/diagnostics/error';
import { printable } from '../../src/diagnostics/printable';
import { adoptGhLogins, writeGhConfig } from '../../src/logins/gh-config';
import { hostsPath, listAccounts, listedAccounts, openGhFile } from '../../src/logins/gh-files';
import { sameAccount } from '../../src/logins/login-list';
import { isWindows } from '../../src/platform/choose';
import type { Login } from '../../src/vault/types';
import type { Agent } from '../agent';
import { folderFor } from '../tools/run-folder';
import { placeholderIn } from './placeholder';
import type { Run } from './runs';
import { ghLogins, tokenVariables, usersConfig } from './seal-gh';

/** gh shows a token's scopes only when it starts like one that has some. */
const TOKEN_PREFIX = /^(gh[a-z]_|github_pat_)/;
/** Where gh finds itself as git's helper, it neither asks about git nor hands it the new token. */
const GIT_CONFIG = '[credential]\n\thelper = !gh auth git-credential\n';

const verbOf = ({ request }: Run): string => request.inspection.command[1] ?? '';

/** Gives gh a config folder that ends with the run. It holds placeholders, and the tokens that a reveal may print. */
export async function sealGhAccounts(agent: Agent, run: Run): Promise<Environment & { GH_CONFIG_DIR: string }> {
  const folder = folderFor(run);
  const logins = ghLogins(agent);
  const revealed = run.reveals ? await loginsToReveal(run, logins) : [];
  const tokens = new Map(
    logins.map((login) => {
      const secret = agent.store.vault.secretOf(login);
      if (revealed.includes(login)) return [login, secret];
      return [login, (TOKEN_PREFIX.exec(secret)?.[0] ?? '') + agent.runs.lend(run, login)];
    }),
  );
  const socket = await agent.broker.openGhChannel();
  await writeGhConfig(usersConfig(run), folder, { socket, logins, tokenFor: (login) => tokens.get(login) ?? '' });
  const { hosted, enterprise } = run.ownTokens;
  const own = run.reveals
    ? { GH_TOKEN: hosted, GH_ENTERPRISE_TOKEN: enterprise }
    : tokenVariables(run.placeholder, hosted, enterprise);
  if (!agent.store.policy.pins.git) return { GH_CONFIG_DIR: folder, ...own };
  // gh would name its own full path as git's helper, in the place of the one that reaches the vault.
  const GIT_CONFIG_GLOBAL = join(folder, 'gitconfig');
  writeFileSync(GIT_CONFIG_GLOBAL, GIT_CONFIG);
  return { GH_CONFIG_DIR: folder, GIT_CONFIG_GLOBAL, ...own };
}

/** The caller can read the folder too, so it gets no token that the command could not print. */
async function loginsToReveal(run: Run, logins: Login[]): Promise<Login[]> {
  const { inspection } = run.request;
  const host = inspection.flags.includes('hostname') ? (await inspection.target()).host : undefined;
  const anyAccount = verbOf(run) === 'status' || inspection.flags.includes('user');
  return logins.filter((login) => login.host === (host ?? login.host) && (login.active || anyAccount));
}

/** Keeps a new token out of the system keyring, where the real gh would find it. Older versions never put it there. */
export function loginArguments(agent: Agent, run: Run): string[] {
  const [major = 0, minor = 0] = agent.store.policy.pins.gh?.version.split('.').map(Number) ?? [];
  const storesToken = ['login', 'refresh'].includes(verbOf(run));
  return storesToken && !(major <= 2 && minor < 26) ? ['--insecure-storage'] : [];
}

/** Takes what `gh auth` left in the run's folder into the vault, and tells the caller. */
export async function finishGhAccounts(agent: Agent, run: Run, folder: string, succeeded: boolean): Promise<void> {
  const { call, administrative } = run.request;
  const say = (text: string): void => call.emit({ notice: `CmdWarden ${printable(text)}.\n` });
  if (succeeded && verbOf(run) === 'setup-git' && agent.store.policy.pins.git) {
    say("is git's credential helper already, so git's config is unchanged");
  }
  if (!administrative) return;
  const changes = await adoptLogins(agent, run, folder, succeeded && verbOf(run) === 'logout');
  changes.forEach(say);
  if (changes.length > 0 && !isWindows && loginArguments(agent, run).length > 0)
    say("keeps no plain text: gh's copy was in memory");
}

async function adoptLogins(agent: Agent, run: Run, folder: string, loggedOut: boolean): Promise<string[]> {
  const { vault } = agent.store;
  const lentFor = (token: string): Login | undefined => run.lent.get(placeholderIn(token) ?? '');
  const hosts = await openGhFile(hostsPath(folder));
  const listed = listedAccounts(hosts);
  const stray = listed.find(({ host, secret }) => placeholderIn(secret) && lentFor(secret)?.host !== host);
  if (stray) throw new CwError('CW_HOST', `the token given for ${stray.host} is a placeholder for another host or run`);

  // Another command may have added a login meanwhile, and a gh that was killed may have left half a file.
  const known = [...listed, ...(loggedOut ? run.lent.values() : [])];
  const kept = ghLogins(agent)
    .filter((login) => !known.some((other) => sameAccount(login, other)))
    .map((login) => ({ ...login, active: login.active && !listed.some(({ host }) => host === login.host) }));
  const accounts = [...listed, ...kept.map((login) => ({ ...login, secret: '' }))];
  listAccounts(hosts, accounts, ({ secret }) => secret);
  writeRaw(hosts.path, hosts.raw());

  return adoptGhLogins({ paths: agent.paths, env: run.env, vault }, folder, (token) => {
    const login = lentFor(token);
    return login ? (attempt(() => vault.secretOf(login)) ?? '') : token;
  });
}
