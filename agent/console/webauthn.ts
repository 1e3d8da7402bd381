import { createHash, randomBytes } from 'node:crypto';
import { userInfo } from 'node:os';
import {
  type AuthenticationResponseJSON,
  generateAuthenticationOptions,
  generateRegistrationOptions,
  type PublicKeyCredentialCreationOptionsJSON,
  type PublicKeyCredentialRequestOptionsJSON,
  type RegistrationResponseJSON,
  verifyAuthenticationResponse,
  verifyRegistrationResponse,
} from '@simplewebauthn/server';
import { attempt, CwError } from '../../src/diagnostics/error';
import type { CardAnswer } from '../../src/protocol/passkeys';
import type { Agent } from '../agent';
import { type Passkey, passkeysOf, savePasskeys } from '../gate/passkeys';
import { consoleOf } from './console';

/** A passkey belongs to a host name, whatever the port. The signed origin then names the console's own port. */
const RP_ID = 'localhost';
const PATIENCE_MS = 120_000;
const CREATION = 'a new passkey';

/** What each open challenge is for. */
const challenges = new Map<string, string>();

function subjectOf({ id, digest, answer }: CardAnswer): string {
  return JSON.stringify([id, digest, answer.choice, answer.choice === 'session' && answer.length]);
}

function challengeFor(subject: string): Uint8Array<ArrayBuffer> {
  const challenge = createHash('sha256').update(randomBytes(32)).update(subject).digest();
  challenges.set(challenge.toString('base64url'), subject);
  setTimeout(() => challenges.delete(challenge.toString('base64url')), PATIENCE_MS).unref();
  return new Uint8Array(challenge);
}

/** A touch is what proves a person. Not every security key has a PIN. */
function expectations(agent: Agent, subject: string) {
  return {
    expectedChallenge: (challenge: string) => challenges.get(challenge) === subject && challenges.delete(challenge),
    expectedOrigin: consoleOf(agent).origin ?? [],
    expectedRPID: RP_ID,
    requireUserVerification: false,
  };
}

function rejected(): CwError {
  const fix = 'Try again, with a passkey that is registered here.';
  return new CwError('CW_PASSKEY', "the passkey's signature is not valid for this request", fix);
}

export function creationOptions(agent: Agent): Promise<PublicKeyCredentialCreationOptionsJSON> {
  return generateRegistrationOptions({
    rpName: 'CmdWarden Vault',
    rpID: RP_ID,
    userName: `CmdWarden (${attempt(() => userInfo().username) ?? 'you'})`,
    challenge: challengeFor(CREATION),
    timeout: PATIENCE_MS,
    excludeCredentials: passkeysOf(agent).keys.map(({ id }) => ({ id })),
  });
}

export async function verifyCreation(
  agent: Agent,
  response: RegistrationResponseJSON,
): Promise<Omit<Passkey, 'name' | 'addedAt'>> {
  const result = await verifyRegistrationResponse({ response, ...expectations(agent, CREATION) }).catch(() => null);
  if (!result?.verified) throw rejected();
  const { id, publicKey, counter } = result.registrationInfo.credential;
  return { id, publicKey: Buffer.from(publicKey).toString('base64url'), counter };
}

export function requestOptions(agent: Agent, signed: CardAnswer): Promise<PublicKeyCredentialRequestOptionsJSON> {
  return generateAuthenticationOptions({
    rpID: RP_ID,
    challenge: challengeFor(subjectOf(signed)),
    timeout: PATIENCE_MS,
    allowCredentials: passkeysOf(agent).keys.map(({ id }) => ({ id })),
  });
}

/** Returns the name of the passkey that signed. */
export async function verifySignature(
  agent: Agent,
  signed: CardAnswer,
  response: AuthenticationResponseJSON,
): Promise<string> {
  const key = passkeysOf(agent).keys.find(({ id }) => id === response.id);
  if (!key) throw rejected();
  const result = await verifyAuthenticationResponse({
    response,
    credential: { ...key, publicKey: new Uint8Array(Buffer.from(key.publicKey, 'base64url')) },
    ...expectations(agent, subjectOf(signed)),
  }).catch(() => null);
  if (!result?.verified) throw rejected();
  const counter = result.authenticationInfo.newCounter;
  const held = passkeysOf(agent);
  if (counter !== key.counter)
    savePasskeys(agent, { ...held, keys: held.keys.map((each) => (each.id === key.id ? { ...each, counter } : each)) });
  return key.name;
}
