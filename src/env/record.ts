import { assertKnownVersion } from '../home/files';
import type { OpenVault } from '../vault/types';
import type { FormatName } from './formats/format';

const NOTE = 'imports';
const VERSION = 1;

export interface MovedName {
  name: string;
  /** The import made the secret, so the last undo that needs it deletes it. */
  created: boolean;
  /** Which of the format's spellings the file used. */
  spelling: number;
}

/** What `cw env import` did to one file. It holds no value. */
export interface ImportedFile {
  format: FormatName;
  /** The path that was named, which may be a link with the telling name. */
  readAs: string;
  project?: string;
  names: MovedName[];
}

/** By the file's real path. */
export type Imports = Record<string, ImportedFile>;

export function importsIn(vault: OpenVault): Imports {
  const note = vault.note<{ version: number; files: Imports }>(NOTE);
  assertKnownVersion('the record of imported files', note?.version ?? VERSION, VERSION);
  return note?.files ?? {};
}

/** For a write to the vault that changes the secrets too, so that a crash cannot part the two. */
export function importsNote(files: Imports): [name: string, value: unknown] {
  return [NOTE, Object.keys(files).length > 0 ? { version: VERSION, files } : undefined];
}
