import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { configHome, isReadOnly, readRaw, writeRaw } from '../common/user-files';
import { sealedJournal } from '../harden/journal';
import { rewriteKeepingOriginal, untouchedOriginal } from '../harden/originals';
import type { HardenContext } from '../harden/types';
import { ghFolderOnWindows } from '../platform/windows/environment';
import type { Login, LoginWithSecret, OpenVault } from '../vault/types';
import {
  configPath,
  type GhFile,
  hostKey,
  hostSettings,
  hostsPath,
  listAccounts,
  listedAccounts,
  openGhFile,
  type Settings,
  TOKEN_KEY,
} from './gh-files';
import { ACTIVE_SLOT, deleteEntries, writeEntries } from './gh-keyring';
import { ENVIRONMENT, holdsLogin, KEYRING, loginName, mergeLogins, sameAccount, vaultLogins } from './login-list';

/** The source of a login that gh never stored itself. */
const NEW_LOGIN = 'new';
const VERSION_MARK = ' set by CmdWarden';
const NOT_SETTINGS = ['user', 'users', 'hosts', TOKEN_KEY, 'http_unix_socket'];

const plainSettings = (all: Settings): Settings =>
  Object.fromEntries(Object.entries(all).filter(([key]) => !NOT_SETTINGS.includes(key)));

export function ghConfigDir(env: Environment): string {
  return env.GH_CONFIG_DIR || ghFolderOnWindows(env) || join(configHome(env), 'gh');
}

/** Writes a private config folder from values alone, since a comment in the user's files may hold an old token. */
export async function writeGhConfig<T extends Login>(
  fromDir: string,
  toDir: string,
  { socket, logins, tokenFor }: { socket: string; logins: readonly T[]; tokenFor?: (login: T) => string },
): Promise<void> {
  const { stringify } = await import('./yaml');
  const userHosts = await openGhFile(hostsPath(fromDir));
  const userConfig = await openGhFile(configPath(fromDir));
  const config = { ...plainSettings(userConfig.values()), http_unix_socket: socket, version: '1' };
  const tokenOf = (login: T): Settings => (tokenFor ? { [TOKEN_KEY]: tokenFor(login) } : {});
  const hosts = [...new Set(logins.map(({ host }) => host))].map((host) => {
    const accounts = logins.filter((login) => login.host === host);
    const active = accounts.find((login) => login.active) ?? accounts[0]!;
    const users = Object.fromEntries(accounts.map((login) => [login.account, tokenOf(login)]));
    return [host, { ...plainSettings(hostSettings(userHosts, host)), users, user: active.account, ...tokenOf(active) }];
  });
  await mkdir(toDir, { recursive: true, mode: 0o700 });
  const write = (path: string, values: Settings): Promise<void> =>
    writeFile(path, stringify(values, { lineWidth: 0 }), { mode: 0o600 });
  await Promise.all([write(configPath(toDir), config), write(hostsPath(toDir), Object.fromEntries(hosts))]);
}

/** gh migrates a config without a version before any command, and refuses to run when it then finds no token. */
export async function holdOffMigration(vault: OpenVault, dir: string): Promise<void> {
  const config = await openGhFile(configPath(dir));
  if (config.values().version || isReadOnly(config.path)) return;
  config.set(['version'], '1', VERSION_MARK);
  rewriteKeepingOriginal(vault, 'gh', config.path, config.raw());
}

export async function allowMigration(vault: OpenVault, path: string): Promise<void> {
  const original = untouchedOriginal(vault, 'gh', path);
  if (original) return writeRaw(path, original.raw);
  if (!readRaw(path)?.includes(`#${VERSION_MARK}`)) return;
  const config = await openGhFile(path);
  config.remove(['version']);
  writeRaw(path, config.raw());
}

function dropAccounts(hosts: GhFile, gone: Login[]): void {
  for (const login of gone) {
    const key = hostKey(hosts, login.host);
    const others = listedAccounts(hosts).some((other) => other.host === login.host && !sameAccount(other, login));
    hosts.remove(others ? [key, 'users', login.account] : [key]);
    if (hostSettings(hosts, login.host).user !== login.account) continue;
    hosts.remove([key, 'user']);
    hosts.remove([key, TOKEN_KEY]);
  }
}

/** With `--keep-login` the stock keyring follows each change, so that the real gh stays logged in. */
async function mirrorKeyring(env: Environment, before: Login[], logins: LoginWithSecret[]): Promise<void> {
  const slots = <T extends Login>(all: T[]): T[] =>
    all
      .filter(({ source }) => source === KEYRING)
      .flatMap((login) => (login.active ? [login, { ...login, account: ACTIVE_SLOT }] : [login]));
  const wanted = slots(logins);
  await writeEntries(
    env,
    wanted.map(({ host, account, secret }) => ({ host, account, token: secret })),
  );
  await deleteEntries(
    env,
    slots(before).filter((old) => !wanted.some((login) => sameAccount(login, old))),
  );
}

function describeChanges(before: LoginWithSecret[], after: LoginWithSecret[], gone: Login[]): string[] {
  const switched = after.filter(
    (login) => login.active && before.some((old) => sameAccount(old, login) && !old.active),
  );
  return [
    ...after.filter((login) => !holdsLogin(before, login)).map((login) => `stored ${loginName(login)} in the vault`),
    ...gone.map((login) => `removed ${loginName(login)} from the vault`),
    ...switched.map((login) => `made ${login.account} the active account on ${login.host}`),
  ];
}

/** Takes over what `gh auth` did in a private config folder. The vault changes first, so that no token is lost. */
export async function adoptGhLogins(
  { env, vault }: Pick<HardenContext, 'paths' | 'env' | 'vault'>,
  privateDir: string,
  secretFor: (token: string) => string,
): Promise<string[]> {
  const before = vaultLogins(vault, 'gh');
  const privateHosts = await openGhFile(hostsPath(privateDir));
  const stored = before.filter(({ source }) => source !== ENVIRONMENT);
  const usualSource = (stored.find(({ source }) => source === KEYRING) ?? stored[0])?.source ?? NEW_LOGIN;
  const logins = mergeLogins(
    listedAccounts(privateHosts).flatMap((login) => {
      const known = before.find((old) => sameAccount(old, login));
      const secret = login.secret ? secretFor(login.secret) : known?.secret;
      return secret ? [{ ...login, secret, source: known?.source ?? usualSource }] : [];
    }),
  );
  const gone = before.filter((old) => !logins.some((login) => sameAccount(old, login)));
  vault.replaceLogins('gh', logins);

  const dir = resolve(ghConfigDir(env));
  const hosts = await openGhFile(hostsPath(dir));
  const keepLogin = sealedJournal(vault).tools.gh?.keepLogin;
  dropAccounts(hosts, gone);
  const listed = logins.filter(({ source }) => source !== ENVIRONMENT);
  const inFile = listedAccounts(hosts);
  listAccounts(hosts, listed, (login) => {
    // A token that the real gh stored since harden is in no vault yet, so only a newer login replaces it.
    const own = holdsLogin(before, login) ? inFile.find((other) => sameAccount(other, login))?.secret : undefined;
    return own || (keepLogin && login.source === hosts.path ? login.secret : undefined);
  });
  for (const host of new Set(listed.map((login) => login.host))) {
    for (const [name, value] of Object.entries(plainSettings(hostSettings(privateHosts, host)))) {
      hosts.set([hostKey(hosts, host), name], value);
    }
  }
  if (hosts.raw() && !isReadOnly(hosts.path)) {
    await holdOffMigration(vault, dir);
    writeRaw(hosts.path, hosts.raw());
  }
  if (keepLogin) await mirrorKeyring(env, before, logins);
  return describeChanges(before, logins, gone);
}
