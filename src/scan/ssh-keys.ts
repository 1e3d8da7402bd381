import { join, sep } from 'node:path';
import type { Environment } from '../classify/types';

const PEM = /-----BEGIN ((?:[A-Z]+ )?)PRIVATE KEY-----([^]{0,400})/;
const OPENSSH_WITHOUT_CIPHER = 'openssh-key-v1\0\0\0\0\x04none';

/** Whether this is a private key that anyone who reads the file can use. */
export function isBareKey(text: string): boolean {
  if (text.startsWith('PuTTY-User-Key-File')) return /^Encryption: none/m.test(text);
  const [, kind, body] = PEM.exec(text) ?? [];
  if (body === undefined) return false;
  if (kind !== 'OPENSSH ') return kind !== 'ENCRYPTED ' && !body.includes('ENCRYPTED');
  const head = Buffer.from(body, 'base64').toString('latin1');
  // The file of an `sk-` key is useless without its hardware token.
  return head.startsWith(OPENSSH_WITHOUT_CIPHER) && !/sk-(?:ssh|ecdsa)-/.test(head);
}

/** Where `cw harden ssh` is sure to find it. */
export function isInSshFolder(path: string, { HOME }: Environment): boolean {
  return HOME !== undefined && path.startsWith(join(HOME, '.ssh', sep));
}
