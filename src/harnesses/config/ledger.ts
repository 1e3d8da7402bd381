import { writeRaw } from '../../common/user-files';
import { attempt, CwError } from '../../diagnostics/error';
import { assertKnownVersion, readText, writeJson } from '../../home/files';
import type { HomePaths } from '../../home/paths';
import type { Part, Scaffold } from './types';

const VERSION = 1;

/**
 * The journal of what was added to harnesses' files. It is not sealed: it holds no secret and grants nothing, and
 * a hook must come out even when the vault is locked or lost.
 */
export interface Ledger {
  version: number;
  parts: Part[];
  scaffolds: Record<string, Scaffold>;
  createdFolders: string[];
}

export function readLedger(paths: HomePaths): Ledger {
  const file = paths.harnessFiles;
  const text = readText(file);
  if (text === undefined) return { version: VERSION, parts: [], scaffolds: {}, createdFolders: [] };
  const ledger = attempt(() => JSON.parse(text) as Ledger | null);
  assertKnownVersion(file, Number(ledger?.version), VERSION);
  if (ledger?.scaffolds && Array.isArray(ledger.parts) && Array.isArray(ledger.createdFolders)) return ledger;
  const fix = 'Delete it. `cw hook uninstall` and `cw mcp uninstall` find their entries without it.';
  throw new CwError('CW_JOURNAL_DAMAGED', `${file} is damaged`, fix);
}

export function writeLedger(paths: HomePaths, ledger: Ledger): void {
  if (ledger.parts.length > 0) writeJson(paths.harnessFiles, ledger);
  else writeRaw(paths.harnessFiles, undefined);
}
