import type { Method } from './method';

export interface EnrolledAccount {
  account: string;
  sid: string;
  /** The harness that its commands count as. */
  key: string;
}

/** A harness's sandbox accounts, on Windows. `account` is a name or a security identifier. `policy.list` has them. */
export interface AccountsApi {
  /** Enrols the harness too, if it is not yet. */
  'accounts.enroll': Method<{ account: string; key?: string }, EnrolledAccount>;
  'accounts.unenroll': Method<{ account: string }, EnrolledAccount>;
}
