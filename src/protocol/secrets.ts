import type { ListedSecret, NamedSecret, NewSecret } from '../secrets/types';
import type { Method, None } from './method';

/** `terminal` is a line with its control characters escaped. */
export const PRINT_FORMATS = ['line', 'bare', 'json', 'terminal'] as const;
export type PrintFormat = (typeof PRINT_FORMATS)[number];

export interface SecretsApi {
  /** All or nothing. Without `force`, a name that is taken fails with CW_EXISTS. `generate` makes up each value. */
  'secrets.save': Method<
    { secrets: NewSecret[]; force?: boolean; generate?: boolean },
    { saved: NamedSecret[]; enrolled: string | null }
  >;
  /** The secret that the name means in `project`, or in the caller's folder. With `global`, the one of no project. */
  'secrets.delete': Method<{ name: string; project?: string; global?: boolean }, NamedSecret>;
  /** Replaces the hosts of exactly that secret, and keeps its value. */
  'secrets.bind': Method<{ name: string; project?: string; hosts: string[] }, NamedSecret>;
  'secrets.list': Method<None, ListedSecret[]>;
  'secrets.read': Method<{ name: string }, { name: string; value: string }>;
  /** The same for the runner, as `cw read` prints it. */
  'secrets.print': Method<{ name: string; format: PrintFormat }, { output: string }>;
}
