import type { ImportReport } from '../env/import';
import type { UndoReport } from '../env/undo';
import type { Method } from './method';

export interface EnvApi {
  /** Moves the values of these variables into the vault, and leaves references in the file. */
  'env.import': Method<{ path: string; keys: string[] }, ImportReport>;
  /** Writes the values back. Without `path`, into every imported file; `failed` names those that are not whole again. */
  'env.undo': Method<{ path?: string }, { files: UndoReport[]; failed: string[] }>;
  /** Saves each value under its name, or under the next free one, and returns the names in order. */
  'env.keep': Method<{ secrets: { name: string; value: string }[] }, { names: string[] }>;
}
