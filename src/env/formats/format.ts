import { detectorFor } from '../../scan/places';
import type { Assignment } from '../env-file';
import type { TextFile } from '../text-file';

/** A value in a file that a reference could replace. */
export interface Slot extends Assignment {
  /** Why replacing it would break something. */
  obstacle?: string;
  /** The command that gets this variable, where the file says so. */
  command?: string[];
}

/** A kind of file whose secrets can move into the vault. */
export interface Format {
  /** In the file's order. Throws CW_CONFIG when the file is malformed. */
  slots(path: string, file: TextFile): Slot[];
  /** Ways to write a value, first those quoted as `like` is. Each reads back as that value. */
  spellings(value: string, like: string): string[];
  /** What else must change so that the references to `names` work, or stop being needed. `cw` is the program's path. */
  adapt?(path: string, text: string, names: ReadonlySet<string>, cw: string): string;
}

const FORMATS = {
  'env-file': () => import('./dotenv-format'),
  'shell-profile': () => import('./shell-format'),
  'shell-history': () => import('./history-format'),
  'harness-config': () => import('./mcp-format'),
};

export type FormatName = keyof typeof FORMATS;

/** A file of no known name is read as a `.env` file. */
export function formatNameOf(path: string): FormatName {
  const detector = detectorFor(path);
  return detector in FORMATS ? (detector as FormatName) : 'env-file';
}

export async function loadFormat(name: FormatName): Promise<Format> {
  return (await FORMATS[name]()).format;
}
