import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { attempt, CwError } from '../../src/diagnostics/error';
import { pinStamp } from '../../src/harden/pin';
import { adoptGhLogins, ghConfigDir, readGhLogins, writeGhConfig } from '../../src/logins/gh-config';
import { platform } from '../../src/platform';
import type { Login } from '../../src/vault/types';
import type { Agent } from '../agent';
import { TOKEN_VARIABLES } from './environment';
import { isHosted } from './hosts';
import { placeholderIn } from './placeholder';
import type { Run } from './runs';

const KEEP_CONFIG_MS = 24 * 3600_000;
/** gh shows a token's scopes only when it starts like one that has some. */
const TOKEN_PREFIX = /^(gh[a-z]_|github_pat_)/;

const ghLogins = (agent: Agent): Login[] => agent.store.vault.logins().filter(({ tool }) => tool === 'gh');
const usersConfig = (run: Run): string => resolve(run.request.call.cwd, ghConfigDir(run.env));

export function ownTokensIn(env: Environment): Run['ownTokens'] {
  const first = (names: readonly string[]): string | undefined => names.map((name) => env[name]).find(Boolean);
  return { hosted: first(TOKEN_VARIABLES.hosted), enterprise: first(TOKEN_VARIABLES.enterprise) };
}

/** Points gh at the broker's socket, with the run's placeholder where it looks for a token. */
export async function sealGh(agent: Agent, run: Run): Promise<Environment> {
  const logins = ghLogins(agent);
  const GH_CONFIG_DIR = await sharedConfig(agent, usersConfig(run), logins);
  const has = (hosted: boolean): boolean => logins.some(({ host }) => isHosted(host) === hosted);
  const { hosted, enterprise } = run.ownTokens;
  return { GH_CONFIG_DIR, ...tokenVariables(run.placeholder, hosted || has(true), enterprise || has(false)) };
}

/**
 * For `gh auth`, which needs every account in its config and refuses to log in beside a token variable. The folder is
 * in memory and ends with the run. With `values` it holds the tokens themselves, for an approved reveal.
 */
export async function sealGhAccounts(
  agent: Agent,
  run: Run,
  values: boolean,
): Promise<Environment & { GH_CONFIG_DIR: string }> {
  const folder = mkdtempSync(join(platform.volatileFolder(), 'cmdwarden-'));
  run.cleanUp = () => rmSync(folder, { recursive: true, force: true });
  const logins = ghLogins(agent);
  const tokens = new Map(
    logins.map((login) => {
      const secret = agent.store.vault.secretOf(login);
      return [login, values ? secret : (TOKEN_PREFIX.exec(secret)?.[0] ?? '') + agent.runs.lend(run, login)];
    }),
  );
  const socket = await agent.broker.openGhChannel();
  await writeGhConfig(usersConfig(run), folder, { socket, logins, tokenFor: (login) => tokens.get(login) ?? '' });
  const { hosted, enterprise } = run.ownTokens;
  const own = values
    ? { GH_TOKEN: hosted, GH_ENTERPRISE_TOKEN: enterprise }
    : tokenVariables(run.placeholder, hosted, enterprise);
  return { GH_CONFIG_DIR: folder, ...own };
}

/** Takes what `gh auth login` and its like left in the run's folder into the vault. Returns what changed. */
export async function adoptLogins(agent: Agent, run: Run, folder: string): Promise<string[]> {
  const { vault } = agent.store;
  const lentFor = (token: string): Login | undefined => run.lent.get(placeholderIn(token) ?? '');
  for (const { host, secret } of await readGhLogins(folder, run.env, { keyring: false })) {
    if (placeholderIn(secret) && lentFor(secret)?.host !== host) {
      throw new CwError('CW_HOST', `the token given for ${host} is a placeholder for another host or run`);
    }
  }
  return adoptGhLogins({ paths: agent.paths, env: run.env, vault }, folder, (token) => {
    const login = lentFor(token);
    return login ? vault.secretOf(login) : token;
  });
}

/** Keeps a new token out of the system keyring, where the real gh would find it. Older versions never put it there. */
export function loginArguments(agent: Agent, { request }: Run): string[] {
  const [major = 0, minor = 0] = agent.store.policy.pins.gh?.version.split('.').map(Number) ?? [];
  const storesToken = ['login', 'refresh'].includes(request.inspection.command[1] ?? '');
  return storesToken && !(major <= 2 && minor < 26) ? ['--insecure-storage'] : [];
}

function tokenVariables(placeholder: string, hosted: unknown, enterprise: unknown): Environment {
  const cleared = Object.values(TOKEN_VARIABLES).flatMap((names) => names.map((name) => [name, undefined]));
  return {
    ...(Object.fromEntries(cleared) as Environment),
    ...(Boolean(hosted) && { GH_TOKEN: placeholder }),
    ...(Boolean(enterprise) && { GH_ENTERPRISE_TOKEN: placeholder }),
  };
}

/** A copy of the person's config that names the socket and holds no token. Runs share it until its sources change. */
async function sharedConfig(agent: Agent, source: string, logins: Login[]): Promise<string> {
  const socket = await agent.broker.openGhChannel();
  const stamps = ['config.yml', 'hosts.yml'].map((name) => pinStamp(join(source, name)));
  const parent = join(agent.paths.run, 'gh');
  const folder = join(
    parent,
    createHash('sha256')
      .update(JSON.stringify([stamps, logins, socket]))
      .digest('hex')
      .slice(0, 16),
  );
  if (existsSync(join(folder, 'config.yml'))) return folder;

  mkdirSync(parent, { recursive: true });
  for (const old of readdirSync(parent).map((name) => join(parent, name))) {
    if (old === folder || Date.now() - statSync(old).mtimeMs > KEEP_CONFIG_MS) rmSync(old, { recursive: true });
  }
  const draft = mkdtempSync(join(parent, 'draft-'));
  try {
    await writeGhConfig(source, draft, { socket, logins });
    // Another run may have made the same folder meanwhile.
    attempt(() => renameSync(draft, folder));
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}
