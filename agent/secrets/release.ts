import type { NamedSecret } from '../../src/secrets/types';
import type { Call } from '../call';

/** The value to hand out once `authorize` has agreed: a seed's code of the moment, or what 1Password holds. */
export async function release(call: Call, secret: NamedSecret): Promise<string> {
  const { named } = call.agent.store.vault;
  const stored = named.stored(secret);
  const value = await resolved(call, secret, stored);
  named.markUsed(secret);
  return value;
}

async function resolved(call: Call, secret: NamedSecret, stored: string): Promise<string> {
  if (secret.kind === 'op') return (await import('./one-password')).readOnePassword(call, secret, stored);
  return secret.kind === 'totp' ? (await import('../../src/secrets/totp')).totpCode(stored) : stored;
}
