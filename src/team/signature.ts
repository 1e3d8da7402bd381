import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf } from '../common/run-program';
import { fingerprintOf } from '../ssh/keys';

/** A signature that a key made for a commit or a login cannot pass for one of a policy. */
export const NAMESPACE = 'cmdwarden-policy';

export const fingerprintOfLine = (publicKey: string): string =>
  fingerprintOf(Buffer.from(publicKey.split(' ')[1] ?? '', 'base64'));

/** The fingerprint of whichever key signed this content. Trusting it is up to the caller. `folder` is for scratch. */
export async function signerOf(
  { content, signature }: { content: string; signature: string },
  { folder, path }: { folder: string; path: string | undefined },
): Promise<string | undefined> {
  const file = join(folder, 'signature');
  writeFileSync(file, signature.trimStart().replaceAll('\r', ''));
  const args = ['-Y', 'check-novalidate', '-n', NAMESPACE, '-s', file];
  // git may have changed the line ends between the signer's folder and the commit.
  for (const input of new Set([content, ...['\n', '\r\n'].map((end) => content.replace(/\r?\n/g, end))])) {
    const verdict = await outputOf('ssh-keygen', args, { env: { PATH: path }, input });
    if (verdict) return /^Good .* (SHA256:\S+)\s*$/.exec(verdict)?.[1];
  }
  return undefined;
}
