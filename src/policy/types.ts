import type { CommandClass, PlaceField, Target } from '../classify/types';

export const LEVELS = ['deny', 'read', 'trusted', 'full'] as const;
export type Level = (typeof LEVELS)[number];

export const LAUNCHER_KINDS = ['terminal', 'ai-harness', 'app'] as const;
export type LauncherKind = (typeof LAUNCHER_KINDS)[number];

/** From the laxest to the strictest. */
export const EFFECTS = ['allow', 'ask', 'deny'] as const;
export type Effect = (typeof EFFECTS)[number];

export interface Enrolment {
  kind: LauncherKind;
  /** By tool name, or `*` for every tool. The kind's default applies to the rest. */
  levels: Record<string, Level>;
  enrolledAt: string;
}

/** A rule matches when every field that it has matches. `launcher` and the target fields take `*` as a wildcard. */
export interface RuleTerms extends Partial<Record<PlaceField, string>> {
  effect: Effect;
  launcher?: string;
  kind?: LauncherKind;
  tool?: string;
  /** Leading canonical command words: `['pr']` covers `pr create`. */
  command?: string[];
  /** Long flag names that must all be in effect, and ones that must not. */
  flags?: string[];
  withoutFlags?: string[];
  classes?: CommandClass[];
  /** Patterns for named secrets, with commas between them. */
  secret?: string;
  /** Of the secrets that belong to a project, it matches only those of these. `*`, or no list, stands for any. */
  projects?: string[];
  branch?: string;
  /** Matches only when every changed branch is known not to be the default one. */
  offDefaultBranch?: boolean;
  expiresAt?: string;
}

export interface Rule extends RuleTerms {
  id: string;
}

export interface Pin {
  /** The stable path, such as a package manager's link, not the versioned file behind it. */
  path: string;
  sha256: string;
  /** Device, inode, size and change time, so that most runs need only a `stat`. */
  stamp: string;
  /** The tool's own version number, such as `2.23.0`. */
  version: string;
  /** Hardened with `--keep-login`: the stock credential stayed where it was. */
  keepLogin: boolean;
}

/** The last good version of what `cw policy sync` follows. */
export interface TeamPolicy {
  url: string;
  version: number;
  /** Of the signed file. */
  digest: string;
  /** The public keys that may sign the next version, and the fingerprint of the one that signed this. */
  signers: string[];
  signedBy: string;
  /** None of them allows. */
  rules: Rule[];
}

export interface AuditExport {
  url: string;
}

/** A Windows account under which a harness's sandbox runs commands. */
export interface SandboxAccount {
  name: string;
  /** The key of the harness that they count as. */
  launcher: string;
  enrolledAt: string;
}

export interface Policy {
  version: 1;
  launchers: Record<string, Enrolment>;
  rules: Rule[];
  pins: Record<string, Pin>;
  /** By security identifier. */
  accounts?: Record<string, SandboxAccount>;
  team?: TeamPolicy;
  auditExport?: AuditExport;
}

export interface Question {
  launcher: string;
  /** Null when the launcher is not enrolled. */
  kind: LauncherKind | null;
  /** The most that this launcher's level counts for, when its identity is in doubt. */
  ceiling?: Level;
  tool: string;
  class: CommandClass;
  command: string[];
  flags: string[];
  target: Target;
}

export interface Decision {
  effect: Effect;
  level: Level | null;
  /** The rule that decided, if one did. */
  rule?: Rule;
  why: string;
}
