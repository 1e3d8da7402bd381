import type { Method } from './method';

/** What the hook prints and exits with. `rust-runner/runner/src/hook.rs` is the other side. Empty is neutral. */
export interface HookAnswer {
  stdout?: string;
  stderr?: string;
  status?: number;
  /** The runner adds this to a file with its own rights, so that a caller cannot borrow the agent's. */
  append?: { path: string; text: string };
}

export interface HookApi {
  /** `harness` is the one that the hook was installed for, and `payload` its standard input. */
  'hook.run': Method<{ harness: string; payload: string }, HookAnswer>;
}
