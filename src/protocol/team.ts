import type { TeamPolicy } from '../policy/types';
import type { Method } from './method';

export interface TeamStatus extends Omit<TeamPolicy, 'signers'> {
  /** Fingerprints of the keys that may sign the next version. */
  signers: string[];
  changed: boolean;
  /** Tools that a rule names, and for which this machine has no pack. */
  withoutPack: string[];
}

export interface ExportStatus {
  url: string;
  /** The last row that the collector took. */
  sentUpTo: number;
  /** Why the last attempt failed, if it did. */
  problem: string | null;
}

export interface TeamApi {
  /** Follows that repository, or fetches again from the one that is followed. Null once `off` has ended that. */
  'team.sync': Method<{ url?: string; signer?: string; off?: boolean }, TeamStatus | null>;
  /** Starts, changes or ends the export, then sends what is due. */
  'team.export': Method<{ url?: string; headers?: string[]; off?: boolean }, ExportStatus | null>;
}
