import { vaultLogins } from '../logins/login-list';
import type { LoginWithSecret, OpenVault } from '../vault/types';

/** The secret of an ssh login, whose host is the key's fingerprint and whose account is its file as it is shown. */
export interface HeldKey {
  version: 1;
  path: string;
  /** The file as it was, as `readRaw` gives it, with its passphrase if it had one. */
  original: string;
  pkcs8: string;
  /** The public key, in base64. */
  blob: string;
  comment: string;
}

export const keyIn = ({ secret }: LoginWithSecret): HeldKey => JSON.parse(secret) as HeldKey;

export const heldKeys = (vault: OpenVault): HeldKey[] => vaultLogins(vault, 'ssh').map(keyIn);
