import { createHash, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { attempt, CwError } from '../diagnostics/error';
import { assertKnownVersion, readText } from '../home/files';
import { KEY_BYTES, seal, unseal } from '../vault/seal';
import { keyFromSecret, secretSlot, type Slot } from '../vault/slots';
import type { Contents } from './contents';

const FORMAT = 'cmdwarden-backup';
const VERSION = 1;
const MAX_BYTES = 256 * 1024 * 1024;

/** It has a key of its own, so its passphrase opens nothing but this file. */
export interface BackupFile {
  format: string;
  version: number;
  slot: Slot;
  sealed: string;
  /** Tells damage from a wrong passphrase. */
  checksum: string;
}

function checksumOf({ slot, sealed }: Pick<BackupFile, 'slot' | 'sealed'>): string {
  return createHash('sha256')
    .update(JSON.stringify([slot, sealed]))
    .digest('base64');
}

function damaged(path: string): CwError {
  return new CwError('CW_BACKUP_DAMAGED', `${path} is damaged, or is not a CmdWarden backup`);
}

function assertSize(bytes: number): void {
  if (bytes <= MAX_BYTES) return;
  const fix =
    'Name a file that `cw backup` wrote. If the vault is that large, delete the secrets that you do not need.';
  throw new CwError('CW_LIMIT', `a backup may hold ${MAX_BYTES >> 20} MB`, fix);
}

export async function sealBackup(contents: Contents, passphrase: string): Promise<string> {
  const key = randomBytes(KEY_BYTES);
  const body = {
    slot: await secretSlot('passphrase', passphrase, key),
    sealed: seal(key, FORMAT, JSON.stringify(contents)),
  };
  const file: BackupFile = { format: FORMAT, version: VERSION, ...body, checksum: checksumOf(body) };
  const text = `${JSON.stringify(file, null, 2)}\n`;
  assertSize(text.length);
  return text;
}

export function readBackup(path: string): BackupFile {
  const stat = attempt(() => statSync(path));
  if (!stat?.isFile()) throw new CwError('CW_USAGE', `${path} is not a file`, 'Name a file that `cw backup` wrote.');
  assertSize(stat.size);
  const text = readText(path) ?? '';
  const file = attempt(() => JSON.parse(text) as BackupFile | null);
  if (file?.format !== FORMAT) throw damaged(path);
  assertKnownVersion(path, file.version, VERSION);
  if (file.checksum !== checksumOf(file)) throw damaged(path);
  return file;
}

export async function openBackup(path: string, passphrase: string): Promise<Contents> {
  const { slot, sealed } = readBackup(path);
  const key = await keyFromSecret([slot], passphrase).catch((error: unknown) => {
    if (!(error instanceof CwError)) throw damaged(path);
    const fix = 'Give the passphrase that was chosen at `cw backup`. Nothing was changed.';
    throw new CwError('CW_PASSPHRASE', 'that is not the passphrase of this backup', fix);
  });
  const contents = attempt(() => JSON.parse(unseal(key, FORMAT, sealed).toString()) as Contents);
  if (!contents) throw damaged(path);
  return contents;
}
