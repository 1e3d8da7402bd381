import { basename, dirname, isAbsolute, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { readRaw, tilde, writeRaw } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import { rewriteKeepingOriginal, rewrittenFiles, untouchedOriginal } from '../harden/originals';
import type { HardenContext, HardenReport, StockLogins, StockStore } from '../harden/types';
import type { Login, LoginWithSecret } from '../vault/types';
import { allowMigration, ghConfigDir, holdOffMigration } from './gh-config';
import {
  configPath,
  ghLogin,
  hostSettings,
  hostsPath,
  listAccounts,
  listedAccounts,
  loginsInFile,
  openGhFile,
  removeTokens,
} from './gh-files';
import {
  ACTIVE_SLOT,
  deleteEntries,
  entriesInReach,
  type KeyringEntry,
  withKeyringTokens,
  writeEntries,
} from './gh-keyring';
import {
  ENVIRONMENT,
  KEYRING,
  loginName,
  mergeLogins,
  sameAccount,
  sameLogins,
  sourceName,
  UNKNOWN_ACCOUNT,
  vaultLogins,
} from './login-list';

const NOTE = 'gh-store';
/** The first gh that looks in the keyring by itself. */
const KEYRING_SINCE = '2.26';

interface StoreNote {
  /** The hosts.yml that lists the accounts of the keyring. */
  hosts: string;
  /** Keyring entries that gh would not have used, such as one hidden by a token in the file. */
  spare: KeyringEntry[];
}

/** The tokens that gh would take from the environment, the one that wins first. */
export function tokenVariables(env: Environment): { name: string; host: string | undefined; token: string }[] {
  const named = env.GH_HOST?.toLowerCase() || undefined;
  const cloud = named === undefined || /^(github\.com|github\.localhost|.+\.ghe\.com)$/.test(named);
  const read = (names: string[], host: string | undefined) =>
    names.flatMap((name) => (env[name] ? [{ name, host, token: env[name] }] : []));
  return [
    ...read(['GH_TOKEN', 'GITHUB_TOKEN'], (cloud && named) || 'github.com'),
    ...read(['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'], cloud ? undefined : named),
  ];
}

async function read(_gh: string, { env, cwd, vault }: HardenContext): Promise<StockLogins> {
  const hosts = await openGhFile(hostsPath(resolve(cwd, ghConfigDir(env))));
  // A broken config.yml is refused now, before anything has changed.
  await openGhFile(configPath(dirname(hosts.path)));
  const original = hosts.raw();
  const accounts = listedAccounts(hosts);
  const held = vaultLogins(vault, 'gh');
  const entries = await entriesInReach(env, accounts);
  const unseen = accounts.find((login) => !login.secret && !held.some((other) => sameAccount(login, other)));
  if (!entries && unseen) {
    const fix = `Unlock the keyring, or run this in your desktop session. If that login is dead, delete it from ${tilde(hosts.path, env)}.`;
    throw new CwError(
      'CW_KEYRING',
      `gh keeps ${loginName(unseen)} in the system keyring, which is locked or out of reach`,
      fix,
    );
  }
  const stored = withKeyringTokens(accounts, entries);
  const hasLogin = (host: string): boolean =>
    [...stored, ...held.filter(({ source }) => source !== ENVIRONMENT)].some((login) => login.host === host);
  const variables = tokenVariables(env);
  const inEnvironment = variables.flatMap(({ host, token }) =>
    host && !hasLogin(host) ? [ghLogin(host, UNKNOWN_ACCOUNT, ENVIRONMENT, token)] : [],
  );
  const warnings = variables.map(
    ({ name }) =>
      `${name} is set, and every program started from this shell can read it. Remove it from where it is set.`,
  );
  if (!entries && held.some(({ source }) => source === KEYRING)) {
    warnings.push('The system keyring is locked or out of reach, so it was not checked for a token of gh.');
  }
  return {
    logins: [...stored, ...inEnvironment],
    warnings,
    async remove() {
      const before = vault.note<StoreNote>(NOTE);
      const used = (entry: KeyringEntry): boolean =>
        stored.some(({ source, secret }) => source === KEYRING && secret === entry.token);
      const known = (entry: KeyringEntry): boolean =>
        !!before?.spare.some((other) => JSON.stringify(other) === JSON.stringify(entry));
      const spare = (entries ?? []).filter((entry) => !used(entry) && !known(entry));
      if (before?.hosts !== hosts.path || spare.length > 0) {
        vault.setNote(NOTE, { hosts: hosts.path, spare: [...(before?.spare ?? []), ...spare] } satisfies StoreNote);
      }
      if (accounts.length > 0) await holdOffMigration(vault, dirname(hosts.path));
      await deleteEntries(env, entries ?? []);
      if ((readRaw(hosts.path) ?? '') !== original)
        throw new CwError('CW_RETRY', `${hosts.path} changed while it was being moved`);
      removeTokens(hosts);
      if (original) rewriteKeepingOriginal(vault, 'gh', hosts.path, hosts.raw());
    },
  };
}

/** The new content of one hosts.yml, and what the keyring has to hold for it. */
async function planRestore({ vault }: HardenContext, path: string, logins: LoginWithSecret[]) {
  const hosts = await openGhFile(path);
  const inFile = logins.filter(({ source }) => source === path);
  const original = untouchedOriginal(vault, 'gh', path)?.raw;
  const before = await openGhFile(path, original ?? hosts.raw());
  const listed = listedAccounts(before);
  const unchanged =
    sameLogins(loginsInFile(before), inFile) &&
    logins.every((login) => listed.some((other) => sameAccount(login, other)));
  if (!unchanged) listAccounts(hosts, logins, (login) => (login.source === path ? login.secret : undefined));
  const result = unchanged ? before : hosts;
  const entries = logins
    .filter(({ source }) => source === KEYRING)
    .flatMap(({ host, account, active, secret }) => {
      const slots = [...('users' in hostSettings(result, host) ? [account] : []), ...(active ? [ACTIVE_SLOT] : [])];
      return slots.map((slot) => ({ host, account: slot, token: secret }));
    });
  return { path, raw: result.raw(), entries };
}

async function restore(context: HardenContext, report: HardenReport): Promise<LoginWithSecret[]> {
  const { env, cwd, vault } = context;
  const note = vault.note<StoreNote>(NOTE);
  const usualFile = note?.hosts ?? hostsPath(resolve(cwd, ghConfigDir(env)));
  const stillSet = (login: LoginWithSecret): boolean =>
    login.source === ENVIRONMENT && tokenVariables(env).some(({ token }) => token === login.secret);
  const held = vaultLogins(vault, 'gh');
  const accounts = listedAccounts(await openGhFile(usualFile));
  const present = await entriesInReach(env, accounts);
  const readsKeyring = (context.pins().gh?.version ?? '').localeCompare(KEYRING_SINCE, 'en', { numeric: true }) >= 0;
  const placed = held
    .filter((login) => !stillSet(login))
    .map((login) =>
      login.source === KEYRING || isAbsolute(login.source)
        ? login
        : { ...login, source: present && readsKeyring ? KEYRING : usualFile },
    );
  // A token that is in the store now was put there by the real gh after harden, so it is the newer one.
  const cameBack = withKeyringTokens(accounts, present).filter(
    ({ source, secret }) => !(source === KEYRING && note?.spare.some(({ token }) => token === secret)),
  );
  const logins = mergeLogins([...cameBack, ...placed]);
  const blocked = logins.find(({ source }) => source === KEYRING && !present);
  if (blocked) {
    const fix = 'Unlock the keyring, or run this in your desktop session. The login is still in the vault.';
    throw new CwError(
      'CW_KEYRING',
      `${loginName(blocked)} belongs in the system keyring, which is locked or out of reach`,
      fix,
    );
  }

  const fileOf = ({ source }: Login): string => (source === KEYRING ? usualFile : source);
  const files = [...new Set(logins.map(fileOf))];
  const plans = await Promise.all(
    files.map((file) =>
      planRestore(
        context,
        file,
        logins.filter((login) => fileOf(login) === file),
      ),
    ),
  );
  // Spare entries go first, so that a login in the same slot replaces them.
  await writeEntries(env, [...(present ? (note?.spare ?? []) : []), ...plans.flatMap(({ entries }) => entries)]);
  for (const { path, raw } of plans) writeRaw(path, raw);
  for (const path of rewrittenFiles(vault, 'gh'))
    if (basename(path) === 'config.yml') await allowMigration(vault, path);
  if (note && (present || note.spare.length === 0)) vault.setNote(NOTE, undefined);

  for (const login of [...logins, ...held.filter(stillSet)]) {
    report.changes.push(`${loginName(login)} is back in ${sourceName(login.source, env)}`);
  }
  return [];
}

export const ghStore: StockStore = { read, restore };
