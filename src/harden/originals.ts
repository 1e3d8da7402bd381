import { readRaw, writeRaw } from '../common/user-files';
import type { OpenVault } from '../vault/types';

/** Raw content before and after the edit; null for no file. */
type Originals = Record<string, { before: string | null; after: string | null }>;

const noteOf = (tool: string): string => `originals:${tool}`;

/** Rewrites one of a tool's files, after sealing what it held in the vault. */
export function rewriteKeepingOriginal(vault: OpenVault, tool: string, path: string, after: string | null): void {
  const before = readRaw(path) ?? null;
  if (before === after) return;
  vault.setNote(noteOf(tool), { ...vault.note<Originals>(noteOf(tool)), [path]: { before, after } });
  writeRaw(path, after ?? undefined);
}

/** What the file held before harden, if nobody has changed it since. */
export function untouchedOriginal(vault: OpenVault, tool: string, path: string): { raw?: string } | undefined {
  const original = vault.note<Originals>(noteOf(tool))?.[path];
  return original && original.after === (readRaw(path) ?? null) ? { raw: original.before ?? undefined } : undefined;
}

export function rewrittenFiles(vault: OpenVault, tool: string): string[] {
  return Object.keys(vault.note<Originals>(noteOf(tool)) ?? {});
}

export function forgetOriginals(vault: OpenVault, tool: string): void {
  if (vault.note(noteOf(tool))) vault.setNote(noteOf(tool), undefined);
}
