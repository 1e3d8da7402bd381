import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { attempt, CwError } from '../diagnostics/error';
import { assertKnownVersion, readJson, writeJson } from '../home/files';
import type { HomePaths } from '../home/paths';
import type { Slot } from './slots';

const VAULT_VERSION = 1;

export interface VaultContent {
  /** Counts the writes, so that an older file shows beside the other copy. The index's seal covers it. */
  generation: number;
  slots: Slot[];
  /** Sealed: each record's name and id. An id is never reused, so no record can be swapped for an older one. */
  index: string;
  /** Sealed one by one, by id. */
  records: Record<string, string>;
}

/** Tells damage from a wrong passphrase without the key. The seals are what stop an edit. */
function checksum({ generation, slots, index, records }: VaultContent): string {
  return createHash('sha256')
    .update(JSON.stringify([generation, slots, index, records]))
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
  return { generation: file.generation, slots: file.slots, index: file.index, records: file.records };
}

/** The vault, unless its second copy shows that an older file was put in its place. */
export function readVault(paths: HomePaths): VaultContent {
  const content = readVaultFile(paths.vault);
  const copy = attempt(() => readVaultFile(paths.vaultCopy));
  if (!copy || copy.generation <= content.generation) return content;
  throw new CwError('CW_VAULT_DAMAGED', `${paths.vault} was rolled back: it is older than its second copy`);
}

/**
 * Writes the vault and reads it back, then its second copy, which is thus never the newer of the two. The change
 * stands even if the copy fails, which `cw doctor` then reports.
 */
export function writeVaultFiles(paths: HomePaths, content: VaultContent): void {
  const file = { format: 'cmdwarden-vault', version: VAULT_VERSION, ...content, checksum: checksum(content) };
  writeJson(paths.vault, file);
  if (!holds(paths.vault, content)) throw damagedVault(paths.vault);
  attempt(() => writeJson(paths.vaultCopy, file));
}

export function holds(path: string, content: VaultContent): boolean {
  return attempt(() => checksum(readVaultFile(path))) === checksum(content);
}
