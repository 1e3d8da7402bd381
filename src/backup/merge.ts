import { loginName } from '../logins/login-list';
import type { Holdings, RestoreReport } from '../protocol/backup';
import { type NewSecret, secretName } from '../secrets/types';
import type { LoginWithSecret } from '../vault/types';
import { loginId, type Vault } from '../vault/vault';
import { loginsIn, type Restored, secretsIn } from './contents';

type Merged = { taken: string[]; kept: string[] };

export function holdingsOf(content: Restored): Holdings {
  return { logins: loginsIn(content).map(loginName), secrets: secretsIn(content).map(secretName) };
}

function takeLogins(vault: Vault, backup: LoginWithSecret[], force: boolean): Merged {
  const held = new Map(vault.logins().map((login) => [loginId(login), { ...login, secret: vault.secretOf(login) }]));
  const differing = backup.filter((login) => held.get(loginId(login))?.secret !== login.secret);
  const kept = differing.filter((login) => held.has(loginId(login)) && !force);
  const taken = differing.filter((login) => !kept.includes(login));
  // A host keeps the account that is in use here.
  const hasAccount = ({ tool, host }: LoginWithSecret): boolean =>
    vault.logins().some((login) => login.tool === tool && login.host === host && login.active);
  for (const login of taken) {
    const current = held.get(loginId(login)) ?? { ...login, active: login.active && !hasAccount(login) };
    held.set(loginId(login), { ...current, secret: login.secret });
  }
  for (const tool of new Set(taken.map((login) => login.tool))) {
    vault.replaceLogins(
      tool,
      [...held.values()].filter((login) => login.tool === tool),
    );
  }
  return { taken: taken.map(loginName), kept: kept.map(loginName) };
}

function takeSecrets({ named }: Vault, backup: NewSecret[], force: boolean): Merged {
  const missing = backup.filter((secret) => !named.get(secret));
  const differing = backup.filter((secret) => named.get(secret) && named.stored(secret) !== secret.value);
  const taken = force ? [...missing, ...differing] : missing;
  if (taken.length > 0) named.save(taken);
  return { taken: taken.map(secretName), kept: force ? [] : differing.map(secretName) };
}

/** Adds what the vault lacks and removes nothing. Where a value differs, the vault's stays unless `force` is set. */
export function mergeInto(vault: Vault, backup: Restored, force: boolean): Pick<RestoreReport, 'restored' | 'kept'> {
  const secrets = takeSecrets(vault, secretsIn(backup), force);
  const logins = takeLogins(vault, loginsIn(backup), force);
  return {
    restored: { logins: logins.taken, secrets: secrets.taken },
    kept: { logins: logins.kept, secrets: secrets.kept },
  };
}
