import { existsSync, rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { attempt, CwError } from '../diagnostics/error';
import { assertKnownVersion, readJson, writeJson } from '../home/files';
import type { HomePaths } from '../home/paths';
import type { OpenVault } from '../vault/types';

const VERSION = 1;
const NOTE = 'journal';

/** How to take a marked block out of a file again. */
export interface BlockRecord {
  purpose: 'path' | 'git' | 'menu' | 'ssh';
  createdFile: boolean;
  /** The file did not end in a line break. */
  addedBreak: boolean;
}

/** What harden changed, or was about to. It holds no secret. */
export interface JournalData {
  version: number;
  /** `stores` says where the logins were found. */
  tools: Record<string, { keepLogin: boolean; stores: string[] }>;
  /** What starts the agent at login. */
  loginFiles?: string[];
  blocks: Record<string, BlockRecord>;
  createdFolders: string[];
  /** On Windows: the registry values that hold an entry, by name, and the Start Menu's shortcut. */
  registry?: Record<string, { created: boolean }>;
  shortcut?: string;
  /** On macOS: the entry in Applications. */
  application?: string;
}

/** The sealed copy is written first and is the one that counts. After a crash the file may still hold `previous`. */
interface SealedJournal {
  current: JournalData;
  previous: JournalData | null;
}

export interface Journal {
  readonly data: Readonly<JournalData>;
  /** On disk when it returns. Call it before making the change that it records. */
  record(change: (data: JournalData) => void): void;
}

export function sealedJournal(vault: OpenVault): JournalData {
  return vault.note<SealedJournal>(NOTE)?.current ?? { version: VERSION, tools: {}, blocks: {}, createdFolders: [] };
}

/** Null when there is no file, undefined when it cannot be read. */
function readJournalFile(paths: HomePaths): Partial<JournalData> | null | undefined {
  if (!existsSync(paths.journal)) return null;
  return attempt(() => readJson(paths.journal) as Partial<JournalData> | null) ?? undefined;
}

/** Key order and prototypes do not count. */
function sameJson(one: unknown, other: unknown): boolean {
  return one !== undefined && isDeepStrictEqual(JSON.parse(JSON.stringify(one)), JSON.parse(JSON.stringify(other)));
}

export function journalProblem(paths: HomePaths, vault: OpenVault): CwError | undefined {
  const sealed = vault.note<SealedJournal>(NOTE);
  const found = readJournalFile(paths);
  try {
    assertKnownVersion(paths.journal, Number(found?.version), VERSION);
    assertKnownVersion(paths.vault, Number(sealed?.current.version), VERSION);
  } catch (error) {
    return error as CwError;
  }
  const accepted = sealed ? [sealed.current, sealed.previous] : [null];
  if (accepted.some((data) => sameJson(found, data))) return undefined;
  const state = found === null ? 'is missing' : 'differs from its sealed copy';
  return new CwError('CW_JOURNAL_DAMAGED', `${paths.journal} ${state}`);
}

/** Restores the file from the sealed copy. False when there was nothing that it can mend. */
export function repairJournal(paths: HomePaths, vault: OpenVault): boolean {
  if (journalProblem(paths, vault)?.code !== 'CW_JOURNAL_DAMAGED') return false;
  rmSync(paths.journal, { recursive: true, force: true });
  if (vault.note(NOTE)) writeJson(paths.journal, sealedJournal(vault));
  return true;
}

export function openJournal(paths: HomePaths, vault: OpenVault): Journal {
  const problem = journalProblem(paths, vault);
  if (problem) throw problem;
  let data = sealedJournal(vault);
  if (vault.note(NOTE) && !sameJson(readJournalFile(paths), data)) writeJson(paths.journal, data);
  return {
    get data() {
      return data;
    },
    record(change) {
      const current = structuredClone(data);
      change(current);
      if (sameJson(current, data)) return;
      vault.setNote(NOTE, { current, previous: vault.note(NOTE) ? data : null } satisfies SealedJournal);
      data = current;
      writeJson(paths.journal, current);
    },
  };
}
