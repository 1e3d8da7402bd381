import type { AuthenticationResponseJSON, RegistrationResponseJSON } from '@simplewebauthn/server';
import { CwError } from '../../diagnostics/error';
import type { CardAnswer } from '../../protocol/passkeys';
import { call } from './link';

/** The browser tells a page little about why a passkey was not given. */
async function ceremony<Signed>(ask: () => Promise<Credential | null>): Promise<Signed> {
  try {
    return ((await ask()) as PublicKeyCredential).toJSON() as Signed;
  } catch (error) {
    if ((error as Error).name === 'InvalidStateError')
      throw new CwError('CW_PASSKEY', 'this device is registered already', 'Use another device or security key.');
    const fix = 'Try again. If you have lost it, run `cw passkey reset`.';
    throw new CwError('CW_PASSKEY', 'the browser got no answer from a passkey', fix);
  }
}

export async function addPasskey(name: string): Promise<void> {
  const options = (await call('passkeys.begin', { name })) as PublicKeyCredentialCreationOptionsJSON;
  const create = () =>
    navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) });
  await call('passkeys.add', { name, response: await ceremony<RegistrationResponseJSON>(create) });
}

export async function answerWithPasskey(signed: CardAnswer, signal: AbortSignal): Promise<void> {
  const options = (await call('passkeys.challenge', signed)) as PublicKeyCredentialRequestOptionsJSON;
  const sign = () =>
    navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options), signal });
  await call('passkeys.answer', { ...signed, response: await ceremony<AuthenticationResponseJSON>(sign) });
}
