import type { Method } from './method';

/** Names only. */
export interface Holdings {
  logins: string[];
  secrets: string[];
}

export interface RestoreReport {
  /** Whether the backup became this home's vault, policy included. Otherwise it was added to the vault. */
  created: boolean;
  restored: Holdings;
  /** What the vault holds with another value than the backup, and kept. */
  kept: Holdings;
  enrolled: string | null;
  recoveryCode?: string;
}

export interface BackupApi {
  /** Seals the vault's content under that passphrase. The caller writes `text` to `path`. */
  'backup.make': Method<{ path: string; passphrase: string }, Holdings & { text: string }>;
  /** The agent reads the file, which may be larger than a request. With `force`, the backup's values win. */
  'backup.restore': Method<{ path: string; passphrase: string; force: boolean }, RestoreReport>;
}
