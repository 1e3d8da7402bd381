import type { CommandClass } from '../classify/types';
import type { Effect, LauncherKind, Level } from '../policy/types';
import type { Found } from '../secrets/finder';
import type { Method, None } from './method';

/** What policy says of the caller, before any command is named. */
export interface Standing {
  launcher: string;
  kind: LauncherKind | null;
  /** `rules` refine `classes`, and of those that match a command the strictest wins. */
  tools: { tool: string; level: Level | null; classes: Partial<Record<CommandClass, Effect>> }[];
  rules: { effect: Effect; covers: string; expiresAt?: string }[];
  sessions: { covers: string; expiresAt: string }[];
}

export interface McpApi {
  'mcp.standing': Method<None, Standing>;
  /** Where each text holds a value of the vault, in any form. Nothing while the vault is locked. */
  'mcp.find': Method<{ texts: string[] }, Found[][]>;
}
