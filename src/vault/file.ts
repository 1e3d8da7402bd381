import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { attempt, CwError } from '../diagnostics/error';
import { assertKnownVersion, readJson, writeJson } from '../home/files';
import type { HomePaths } from '../home/paths';
import type { Slot } from './slots';

export const VAULT_VERSION = 1;

export interface VaultContent {
  slots: Slot[];
  /** Sealed: each record's name and id. An id is never reused, so no record can be swapped for an older one. */
  index: string;
  /** Sealed one by one, by id. */
  records: Record<string, string>;
}

/** Tells damage from a wrong passphrase without the key. The seals are what stop an edit. */
function checksum({ slots, index, records }: VaultContent): string {
  return createHash('sha256')
    .update(JSON.stringify([slots, index, records]))
    .digest('base64');
}

export function damagedVault(path: string): CwError {
  return new CwError('CW_VAULT_DAMAGED', `${path} is damaged or missing`);
}

export function hasVault(paths: HomePaths): boolean {
  return existsSync(paths.vault) || existsSync(paths.vaultCopy);
}

export function readVaultFile(path: string): VaultContent {
  const file = attempt(() => readJson(path)) as (VaultContent & { version: number; checksum: string }) | undefined;
  if (file) assertKnownVersion(path, file.version, VAULT_VERSION);
  if (!file || file.checksum !== checksum(file)) throw damagedVault(path);
  return { slots: file.slots, index: file.index, records: file.records };
}

/** Writes the vault and its second copy, and reads each back. The copy goes first, so a failure changes no vault. */
export function writeVaultFiles(paths: HomePaths, content: VaultContent): void {
  const sum = checksum(content);
  for (const path of [paths.vaultCopy, paths.vault]) {
    writeJson(path, { format: 'cmdwarden-vault', version: VAULT_VERSION, ...content, checksum: sum });
    if (!holds(path, content)) throw damagedVault(path);
  }
}

export function holds(path: string, content: VaultContent): boolean {
  return attempt(() => checksum(readVaultFile(path))) === checksum(content);
}
