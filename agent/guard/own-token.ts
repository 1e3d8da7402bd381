import { referencedName } from '../../src/secrets/reference';
import { keyOf, type NamedSecret } from '../../src/secrets/types';
import type { Vault } from '../../src/vault/vault';
import { mayGoTo } from '../proxy/hosts';

const NOTE = 'guarded';

const stampOf = (secret: NamedSecret): string => `${keyOf(secret)} ${secret.createdAt}`;

/** Notes the secrets whose values a harness would have had in its environment. */
export function noteGuarded(vault: Vault, secrets: NamedSecret[]): void {
  const known = vault.note<string[]>(NOTE) ?? [];
  const added = secrets.map(stampOf).filter((stamp) => !known.includes(stamp));
  if (added.length > 0) vault.setNote(NOTE, [...known, ...added]);
}

/**
 * What a gated command's own `GH_TOKEN` stands for, where `cw run` has replaced it. Other secrets are not given out
 * here, since rules for the proxy have no say in a gated command.
 */
export function ownToken(vault: Vault, token: string, cwd: string, origin: URL): string {
  const name = referencedName(token);
  const secret = name === undefined ? undefined : vault.named.find(name, cwd);
  if (!secret || !mayGoTo(secret, origin) || !vault.note<string[]>(NOTE)?.includes(stampOf(secret))) return token;
  vault.named.markUsed(secret);
  return vault.named.stored(secret);
}
