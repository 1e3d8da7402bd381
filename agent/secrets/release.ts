import type { NamedSecret } from '../../src/secrets/types';
import type { Call } from '../call';

/** The value to hand out once `authorize` has agreed: a seed's code of the moment, or what 1Password holds. */
export async function release({ agent }: Call, secret: NamedSecret): Promise<string> {
  const { named } = agent.store.vault;
  const stored = named.stored(secret);
  named.markUsed(secret);
  return secret.kind === 'totp' ? (await import('../../src/secrets/totp')).totpCode(stored) : stored;
}
