import { hash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { attempt } from '../../src/diagnostics/error';
import { pinStamp } from '../../src/harden/pin';
import { ghConfigDir, writeGhConfig } from '../../src/logins/gh-config';
import type { Login } from '../../src/vault/types';
import type { Agent } from '../agent';
import { TOKEN_VARIABLES } from './environment';
import { isHosted } from './hosts';
import type { Run } from './runs';

const KEEP_CONFIG_MS = 24 * 3600_000;

export const ghLogins = (agent: Agent): Login[] => agent.store.vault.logins().filter(({ tool }) => tool === 'gh');

/** The run gets a copy, so a sandbox account does not choose the folder. */
export function usersConfig({ request: { call }, env }: Run): string {
  const { agent, account, cwd } = call;
  return account ? resolve(agent.paths.root, ghConfigDir(agent.desktop.env)) : resolve(cwd, ghConfigDir(env));
}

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

export function tokenVariables(placeholder: string, hosted: unknown, enterprise: unknown): Environment {
  const cleared = Object.values(TOKEN_VARIABLES).flatMap((names) => names.map((name) => [name, undefined]));
  return {
    ...(Object.fromEntries(cleared) as Environment),
    ...(Boolean(hosted) && { GH_TOKEN: placeholder }),
    ...(Boolean(enterprise) && { GH_ENTERPRISE_TOKEN: placeholder }),
  };
}

/** A copy of the person's config that names the socket and holds no token. Runs share it until its sources change. */
export async function sharedConfig(agent: Agent, source: string, logins: Login[]): Promise<string> {
  const socket = await agent.broker.openGhChannel();
  const stamps = ['config.yml', 'hosts.yml'].map((name) => pinStamp(join(source, name)));
  const parent = join(agent.paths.run, 'gh');
  const folder = join(parent, hash('sha256', JSON.stringify([stamps, logins, socket])).slice(0, 16));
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
