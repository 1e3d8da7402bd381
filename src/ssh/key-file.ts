import { createPrivateKey, type KeyObject } from 'node:crypto';
import { parseKey } from 'ssh2/lib/protocol/keyParser.js';
import { attempt } from '../diagnostics/error';
import { blobOf, typeOf } from './keys';
import { strings, uint32 } from './wire';

export interface PrivateKey {
  key: KeyObject;
  blob: Buffer;
  comment: string;
}

/** An ed25519, RSA or ECDSA key in OpenSSH's format, PEM or PKCS #8. Undefined for a wrong passphrase or another kind. */
export function openKeyFile(content: string, passphrase = ''): PrivateKey | undefined {
  const text = content.slice(content.indexOf('-----BEGIN')).replaceAll('\r', '');
  return attempt(() => {
    const [parsed] = text.startsWith('-----BEGIN OPENSSH') ? [parseKey(text, passphrase || undefined)].flat() : [];
    if (parsed instanceof Error) throw parsed;
    const key = createPrivateKey({ key: parsed?.getPrivatePEM() ?? text, passphrase });
    return { key, blob: blobOf(key), comment: parsed?.comment ?? '' };
  });
}

/** `ssh-add` sends a key and its comment just as they stand inside a key file. */
export function openAddedKey(fields: Buffer): PrivateKey | undefined {
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7]).subarray(0, -fields.length & 7);
  const section = Buffer.concat([uint32(0), uint32(0), fields, padding]);
  const file = [
    Buffer.from('openssh-key-v1\0'),
    strings('none', 'none', ''),
    uint32(1),
    strings(strings(typeOf(fields)), section),
  ];
  const edge = (word: string): string => `-----${word} OPENSSH PRIVATE KEY-----`;
  return openKeyFile([edge('BEGIN'), Buffer.concat(file).toString('base64'), edge('END')].join('\n'));
}
