import type {
  AuthenticationResponseJSON,
  PublicKeyCredentialCreationOptionsJSON,
  PublicKeyCredentialRequestOptionsJSON,
  RegistrationResponseJSON,
} from '@simplewebauthn/server';
import type { Answer, Card } from '../gate/types';
import type { Method, None } from './method';

export interface PasskeyList {
  strict: boolean;
  passkeys: { id: string; name: string; addedAt: string }[];
}

/** What a passkey signs. */
export interface CardAnswer {
  id: string;
  digest: string;
  answer: Answer;
}

export interface PasskeysApi {
  'passkeys.list': Method<None, PasskeyList>;
  'passkeys.begin': Method<{ name: string }, PublicKeyCredentialCreationOptionsJSON>;
  'passkeys.add': Method<{ name: string; response: RegistrationResponseJSON }, PasskeyList>;
  'passkeys.remove': Method<{ id: string }, PasskeyList>;
  'passkeys.strict': Method<{ strict: boolean }, PasskeyList>;
  /** Removes them all. `passphrase` may be the recovery code. */
  'passkeys.reset': Method<{ passphrase: string }, { removed: number }>;
  'passkeys.challenge': Method<CardAnswer, PublicKeyCredentialRequestOptionsJSON>;
  'passkeys.answer': Method<CardAnswer & { response: AuthenticationResponseJSON }, Card>;
}
