import type { Build } from '../cli/build';
import type { Holdings } from './backup';
import type { Method } from './method';

export interface Undone {
  changes: string[];
  warnings: string[];
  next: string[];
  /** What could not be undone. The home then stays, so that it can be tried again. */
  failures: string[];
  /** What only the vault holds, and was not exported. */
  held: Holdings;
}

export interface SetupApi {
  /**
   * Undoes all that CmdWarden changed outside its home, hooks first. With `exportTo`, it writes what only the vault
   * holds to that new file. Unless `keepData` is set, a vault that is no longer needed gives up its keyring entry.
   */
  'setup.uninstall': Method<{ build: Build; keepData: boolean; exportTo?: string }, Undone>;
}
