import type { CommandClass, Target } from '../classify/types';
import type { LauncherKind } from '../policy/types';

/** Everything that a surface shows. The text is the caller's own: escape it with `printable`. */
export interface Card {
  id: string;
  /** Of the request with its resolved class and target. An answer that carries it applies to nothing else. */
  digest: string;
  time: string;
  /** `waiting`: a command is held now. `approvable`: it gave up, and an approval lets it through once when repeated. */
  state: 'waiting' | 'approvable';
  launcher: string;
  launcherName: string;
  kind: LauncherKind | null;
  tool: string;
  args: string[];
  class: CommandClass;
  why: string;
  target: Target;
  cwd: string;
  /** The credential's name, never its value. */
  credential: string | null;
  reason: string | null;
  /** What will happen, one short line each. */
  facts: string[];
  /** How many like commands wait on this card. */
  waiting: number;
  /** What "Allow for session" would cover, or null when it is not offered. */
  session: string | null;
  /** What "Always allow" would save as a rule, or null when it is not offered. */
  always: string | null;
  /** Approving it takes a passkey's signature, which only the console can get. */
  passkey?: boolean;
}

export const SESSION_LENGTHS = ['idle', '10m', '1h'] as const;
/** `idle` lasts until the launcher exits or 60 minutes pass without use. */
export type SessionLength = (typeof SESSION_LENGTHS)[number];

export type Answer =
  { choice: 'deny' } | { choice: 'once' } | { choice: 'session'; length: SessionLength } | { choice: 'always' };

export interface SessionGrant {
  id: string;
  launcher: string;
  pid: number;
  covers: string;
  grantedAt: string;
  expiresAt: string;
}
