import type { CommandClass, Target } from '../classify/types';
import type { Code } from '../diagnostics/codes';
import type { LauncherKind } from '../policy/types';

export interface AuditEntry {
  launcher: string;
  kind: LauncherKind | null;
  /** Program names from the caller up to the launcher. */
  chain: string[];
  /** `cw` for a change to the policy or the vault. */
  tool: string;
  args: string[];
  class: CommandClass;
  decision: 'allow' | 'deny';
  /** What decided: `policy`, `session`, `person`, `run` (a nested call), `broker` or `gate` (nobody answered). */
  by: 'policy' | 'session' | 'person' | 'run' | 'broker' | 'gate';
  /** The caller's `CW_REASON`. */
  reason: string | null;
  why: string;
  cwd: string;
  /** Canonical command words. */
  command?: string[];
  /** Long names of the flags in effect, where a person decided. */
  flags?: string[];
  target?: Target;
  code?: Code;
  /** The id of the card, when there was one. */
  request?: string;
}

export interface AuditRow extends AuditEntry {
  seq: number;
  time: string;
}

export interface AuditFilter {
  limit?: number;
  launcher?: string;
  tool?: string;
  class?: CommandClass;
  decision?: AuditEntry['decision'];
  by?: AuditEntry['by'];
  /** ISO time. */
  since?: string;
  /** Text that the command, target, folder or reason holds, in any letter case. */
  search?: string;
  /** Only rows with a lower `seq`: the next page. */
  before?: number;
}

export interface Verified {
  rows: number;
  /** Older rows that were dropped to keep the log under its cap. */
  rotatedOut: number;
}
