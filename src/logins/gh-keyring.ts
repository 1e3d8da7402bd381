import type { Environment } from '../classify/types';
import { CwError } from '../diagnostics/error';
import { platform } from '../platform';
import type { Login, LoginWithSecret } from '../vault/types';
import { KEYRING } from './login-list';

/** gh keeps a token under its account's name, and the active account's once more under the empty name. */
export interface KeyringEntry {
  host: string;
  account: string;
  token: string;
}

export const ACTIVE_SLOT = '';
const serviceOf = (host: string): string => `gh:${host}`;

/** go-keyring, which gh uses, encodes values on some systems. */
function decode(value: string): string {
  const [, encoding, data] = /^go-keyring-(base64|encoded):(.*)$/s.exec(value) ?? [];
  return data === undefined ? value : Buffer.from(data, encoding === 'base64' ? 'base64' : 'hex').toString();
}

/** Throws CW_KEYRING when the keyring is locked or out of reach. */
async function readEntries(env: Environment, accounts: Login[]): Promise<KeyringEntry[]> {
  const keyring = platform.keyring(env);
  const hosts = new Set(['github.com', ...accounts.map(({ host }) => host)]);
  const entries: KeyringEntry[] = [];
  for (const { host, account } of [...accounts, ...[...hosts].map((host) => ({ host, account: ACTIVE_SLOT }))]) {
    const value = await keyring.get(serviceOf(host), account);
    if (value) entries.push({ host, account, token: decode(value) });
  }
  return entries;
}

/** Undefined when the keyring is locked or out of reach. */
export function entriesInReach(env: Environment, accounts: Login[]): Promise<KeyringEntry[] | undefined> {
  return readEntries(env, accounts).catch((error: unknown) => {
    if (error instanceof CwError && error.code === 'CW_KEYRING') return undefined;
    throw error;
  });
}

/** The accounts that have a token: in the file, or else in the keyring, as gh looks for it. */
export function withKeyringTokens(accounts: LoginWithSecret[], entries: KeyringEntry[] = []): LoginWithSecret[] {
  return accounts.flatMap((login) => {
    if (login.secret) return [login];
    const slot = (account: string): string | undefined =>
      entries.find((entry) => entry.host === login.host && entry.account === account)?.token;
    const secret = slot(login.account) ?? (login.active ? slot(ACTIVE_SLOT) : undefined);
    return secret ? [{ ...login, source: KEYRING, secret }] : [];
  });
}

export async function writeEntries(env: Environment, entries: KeyringEntry[]): Promise<void> {
  for (const { host, account, token } of entries) await platform.keyring(env).set(serviceOf(host), account, token);
}

export async function deleteEntries(env: Environment, entries: Omit<KeyringEntry, 'token'>[]): Promise<void> {
  for (const { host, account } of entries) await platform.keyring(env).delete(serviceOf(host), account);
}
