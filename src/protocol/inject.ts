import type { Method } from './method';
import type { Plan } from './runner';

/** For one `--env-file` or `--template`. */
export const MAX_INPUT_BYTES = 1024 * 1024;

/** A file as the runner read it: `bytes` holds one character a byte. */
export interface CallersFile {
  bytes?: string;
  error?: string;
}

/** `rust-runner/runner/src/secrets.rs` is the other side. */
export interface InjectApi {
  /** `args` follow `cw inject`. Where they name files, the answer lists them, and the runner asks again with `files`. */
  'inject.run': Method<{ args: string[]; files?: Record<string, CallersFile> }, { read: string[] } | { plan: Plan }>;
}
