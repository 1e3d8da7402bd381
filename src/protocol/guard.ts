import type { Method, None } from './method';

export interface GuardedVariable {
  variable: string;
  /** Of its secret. That is the variable's own, unless it was taken by another value. */
  name: string;
  hosts: string[];
}

export interface GuardApi {
  /**
   * Stores the values, enrols the harness, lets `allowed` use them until the caller exits, and marks the caller, which
   * is about to become that harness. `socket` is the one that gh must reach, and `folder` will hold its commands'
   * private folders. `temporary` is a free name for a `TMPDIR` of its own, which is removed if it ends up empty.
   */
  'guard.start': Method<
    { harness: string; secrets: { variable: string; value: string; hosts: string[] }[]; allowed: string[][] },
    { variables: GuardedVariable[]; socket: string; folder: string; temporary: string }
  >;
  /** The harness above the caller that `cw run` started. */
  'guard.status': Method<None, { harness: string | null }>;
}
