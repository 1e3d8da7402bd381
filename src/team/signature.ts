import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf } from '../harden/run-program';

/** A signature that a key made for a commit or a login cannot pass for one of a policy. */
export const NAMESPACE = 'cmdwarden-policy';

/** As `ssh-keygen -l` prints it. */
export function fingerprintOf(publicKey: string): string {
  const blob = Buffer.from(publicKey.split(' ')[1] ?? '', 'base64');
  return `SHA256:${createHash('sha256').update(blob).digest('base64').replace(/=+$/, '')}`;
}

/** The fingerprint of the key among `signers` that signed this content, if one did. `folder` is for scratch files. */
export async function signerOf(
  { content, signature }: { content: string; signature: string },
  signers: string[],
  { folder, path }: { folder: string; path: string | undefined },
): Promise<string | undefined> {
  const [signersFile, signatureFile] = [join(folder, 'signers'), join(folder, 'signature')];
  writeFileSync(signersFile, signers.map((key) => `team ${key}\n`).join(''));
  writeFileSync(signatureFile, signature.replaceAll('\r', ''));
  const args = ['-Y', 'verify', '-f', signersFile, '-I', 'team', '-n', NAMESPACE, '-s', signatureFile];
  // git may have changed the line ends between the signer's folder and the commit.
  for (const input of new Set([content, ...['\n', '\r\n'].map((end) => content.replace(/\r?\n/g, end))])) {
    const verdict = await outputOf('ssh-keygen', args, { env: { PATH: path }, input });
    // The files above can be swapped by any process of this user, so the key that ssh-keygen names is checked too.
    const signer = signers.map(fingerprintOf).find((fingerprint) => verdict?.trimEnd().endsWith(` ${fingerprint}`));
    if (signer) return signer;
  }
  return undefined;
}
