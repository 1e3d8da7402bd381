import type { Environment } from '../classify/types';
import { outputOf } from '../common/run-program';
import { CwError } from '../diagnostics/error';
import type { Login, OpenVault } from '../vault/types';
import { type ConfigEntry, isGhHelper, quietGitEnvironment } from './git-config';
import { HELPER_PREFIX } from './login-list';

const FORMER_HELPERS = 'git-helpers';
const PLAIN_STORE =
  /^(?:\S*\/git-credential-)?(store|cache|libsecret|gnome-keyring|osxkeychain|wincred)(?:\.exe)?(?:\s|$)/;

export type CredentialFields = Record<string, string | undefined>;
export type CredentialQuery = { protocol: string; host: string; path?: string; username?: string };
export type HelperEntry = Pick<ConfigEntry, 'key' | 'value'>;

export interface FormerCredential {
  username: string;
  password: string;
  /** For `Login.source` and `eraseFromFormerHelper`. */
  source: string;
  /** The helper mints or renews its values, so it has to be asked again. */
  refreshes: boolean;
}

export function queryFor({ protocol, host, path, account }: Login): CredentialQuery & Pick<Login, 'protocol'> {
  return { protocol, host, path, username: account };
}

/** Reads git's credential protocol up to the first blank line. Of a repeated key, the last value counts. */
export function parseCredential(text: string): CredentialFields {
  const lines = text.split(/\r?\n/);
  const end = lines.indexOf('');
  const pairs = lines.slice(0, end < 0 ? undefined : end).map((line) => /^([^=]+)=(.*)$/s.exec(line)?.slice(1));
  return Object.fromEntries(pairs.filter((pair) => pair !== undefined)) as CredentialFields;
}

export function formatCredential(fields: CredentialFields): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const broken = given.find(([, value]) => /[\r\n\0]/.test(value!));
  if (broken)
    throw new CwError('CW_USAGE', `a credential's ${broken[0]} holds a line break`, 'Correct the URL or the login.');
  return given.map(([key, value]) => `${key}=${value}\n`).join('');
}

/** The kind of a helper that only keeps what it was given, such as `store` or `libsecret`. */
export const plainStoreOf = (helper: string): string | undefined => PLAIN_STORE.exec(helper)?.[1];

export function formerHelpers(vault: OpenVault): HelperEntry[] {
  return vault.note<HelperEntry[]>(FORMER_HELPERS) ?? [];
}

export function setFormerHelpers(vault: OpenVault, entries: HelperEntry[]): void {
  const helpers = entries.map(({ key, value }) => ({ key, value }));
  if (JSON.stringify(helpers) === JSON.stringify(formerHelpers(vault))) return;
  vault.setNote(FORMER_HELPERS, helpers.length > 0 ? helpers : undefined);
}

/** Runs `git credential` with these helpers alone. They travel in the environment, since one may hold a password. */
export function runCredential(
  git: string,
  env: Environment,
  helpers: HelperEntry[],
  action: 'fill' | 'approve' | 'reject',
  { protocol, host, path, username, password }: CredentialFields,
): Promise<string | undefined> {
  const entries = [{ key: 'credential.helper', value: '' }, ...helpers];
  const config: Environment = { GIT_CONFIG_COUNT: String(entries.length) };
  entries.forEach(({ key, value }, index) => {
    config[`GIT_CONFIG_KEY_${index}`] = key;
    config[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  const input = formatCredential({ protocol, host, path, username, password });
  return outputOf(git, ['credential', action], { env: { ...quietGitEnvironment(env), ...config }, input });
}

/** Each helper with the later entries that clear it for some URL, so that git decides whether it applies. */
export function eachHelper(entries: HelperEntry[]): [HelperEntry, ...HelperEntry[]][] {
  return entries.flatMap((entry, index) =>
    entry.value ? [[entry, ...entries.slice(index).filter(({ value }) => !value)]] : [],
  );
}

export async function askHelpers(
  git: string,
  env: Environment,
  entries: HelperEntry[],
  { protocol, host, path, username: wanted }: CredentialQuery,
): Promise<FormerCredential | undefined> {
  for (const helpers of eachHelper(entries)) {
    const answer = await runCredential(git, env, helpers, 'fill', { protocol, host, path, username: wanted });
    const { username, password } = parseCredential(answer ?? '');
    if (username === undefined || !password) continue;
    const helper = helpers[0].value;
    return { username, password, source: HELPER_PREFIX + helper, refreshes: !plainStoreOf(helper) };
  }
  return undefined;
}

/** Asks the helpers that harden displaced. They run with `env`, so it has to be one that may see the value. */
export function askFormerHelpers(
  vault: OpenVault,
  git: string,
  env: Environment,
  query: CredentialQuery,
): Promise<FormerCredential | undefined> {
  const ghIsInVault = vault.logins().some(({ tool }) => tool === 'gh');
  const helpers = formerHelpers(vault).filter(({ value }) => !(ghIsInVault && isGhHelper(value)));
  return askHelpers(git, env, helpers, query);
}

export function helperOfSource(source: string): HelperEntry[] {
  return source.startsWith(HELPER_PREFIX)
    ? [{ key: 'credential.helper', value: source.slice(HELPER_PREFIX.length) }]
    : [];
}

/** Leaves alone a helper that renews its values, for which erasing means logging out. */
export async function eraseFromFormerHelper(
  git: string,
  env: Environment,
  source: string,
  credential: CredentialQuery & { password?: string },
): Promise<void> {
  const helpers = helperOfSource(source).filter(({ value }) => plainStoreOf(value));
  if (helpers.length > 0) await runCredential(git, env, helpers, 'reject', credential);
}
