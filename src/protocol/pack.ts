import type { Method } from './method';

export interface PackSummary {
  tool: string;
  builtIn: boolean;
  hardened: boolean;
  /** Where a user's pack lets its token go. */
  hosts: string[];
}

export interface PackApi {
  /** `file` names the pack in messages. The agent checks `text` itself. */
  'pack.add': Method<{ file: string; text: string }, PackSummary & { replaced: boolean }>;
  'pack.remove': Method<{ tool: string }, { tool: string }>;
  'pack.list': Method<Record<string, never>, PackSummary[]>;
}
