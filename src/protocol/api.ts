import type { AuditFilter, AuditRow, Verified } from '../audit/types';
import type { CommandClass, Target } from '../classify/types';
import type { Build } from '../cli/build';
import type { Answer, Card, SessionGrant } from '../gate/types';
import type { HardenReport } from '../harden/types';
import type { Suggestion } from '../policy/suggest';
import type { Effect, LauncherKind, Level, Policy, Rule, RuleTerms } from '../policy/types';
import type { Login, SlotKind, VaultState } from '../vault/types';
import type { AccountsApi } from './accounts';
import type { AutostartApi } from './autostart';
import type { BackupApi } from './backup';
import type { EnvApi } from './env';
import type { GuardApi } from './guard';
import type { HookApi } from './hook';
import type { McpApi } from './mcp';
import type { ConsoleApi } from './console';
import type { PasskeysApi } from './passkeys';
import type { Method, None } from './method';
import type { TeamApi } from './team';
import type { CanaryApi } from './canary';
import type { ProxyApi } from './proxy';
import type { PackApi } from './pack';
import type { SecretsApi } from './secrets';
import type { SetupApi } from './setup';
import type { SlotsApi } from './slots';

export interface Whoami {
  key: string;
  kind: LauncherKind | null;
  name: string;
  /** Why this process is the launcher. */
  why: string;
  /** Nearest first. */
  chain: { pid: number; name: string; program: string; launcher: boolean }[];
}

export interface Explanation {
  class: CommandClass;
  decision: Effect;
  tool: string;
  command: string[];
  /** Why it has this class, and why that gets this decision. */
  why: string;
  because: string;
  launcher: string;
  kind: LauncherKind | null;
  level: Level | null;
  rule: Rule | null;
  target: Target;
}

export interface AgentStatus {
  running: true;
  pid: number;
  build: string;
  startedAt: string;
  vault: VaultState;
  slots: SlotKind[];
  waiting: number;
  rssBytes: number;
}

/** Something wrong that only the agent can see. `repair` mends those that are `repairable`. */
export interface Problem {
  code: string;
  message: string;
  fix: string;
  repairable: boolean;
}

export interface Health {
  problems: Problem[];
  pins: Policy['pins'];
  /** Empty while the vault is locked. */
  logins: Login[];
  /** Whether a card can be shown outside a terminal. */
  dialog: boolean;
}

export interface RefChange {
  ref: string;
  /** Null for a ref that was deleted. */
  now: string | null;
  restored: string;
}

export interface Undo {
  /** Of the push. */
  time: string;
  launcher: string;
  repository: string;
  changes: RefChange[];
  done: boolean;
}

/** What `cw` asks of the agent. The runner's own calls are in `runner.ts`. */
export type Api = CoreApi &
  AccountsApi &
  AutostartApi &
  BackupApi &
  CanaryApi &
  ConsoleApi &
  EnvApi &
  GuardApi &
  HookApi &
  McpApi &
  PackApi &
  PasskeysApi &
  ProxyApi &
  SecretsApi &
  SetupApi &
  SlotsApi &
  TeamApi;

export interface CoreApi {
  status: Method<None, AgentStatus>;
  /** Answers, then exits. */
  stop: Method<None, None>;
  /** Hands over to the build in `dir`, keeping the vault open and running commands alive. False for a harness. */
  upgrade: Method<Build, { replaced: boolean }>;
  whoami: Method<None, Whoami>;
  /** Each command is `[tool, ...args]`. With `key`, as that launcher would be answered. */
  explain: Method<{ commands: string[][]; key?: string }, Explanation[]>;

  /**
   * Opens the vault, or creates it in a new home. Without `passphrase` (or recovery code) it uses the system keyring,
   * and fails with CW_KEYRING when that cannot be done. The recovery code is returned once, at creation.
   */
  unlock: Method<{ passphrase?: string }, { created: boolean; slots: SlotKind[]; recoveryCode?: string }>;
  lock: Method<None, None>;

  /** Needs an open vault. In a new home it enrols the caller's launcher as a terminal, and returns its key. */
  harden: Method<
    { tools: string[]; keepLogin: boolean; build: Build; passphrases?: Record<string, string> },
    HardenReport & { enrolled: string | null }
  >;
  unharden: Method<{ tools: string[]; build: Build }, HardenReport>;

  'policy.list': Method<None, Policy & { defaultRules: Rule[] }>;
  /** With `passphrase` (or recovery code), nobody is asked: the way back for a person who lost every terminal. */
  'policy.enroll': Method<
    { kind: LauncherKind; key?: string; passphrase?: string },
    { key: string; kind: LauncherKind }
  >;
  'policy.unenroll': Method<{ key?: string }, { key: string }>;
  'policy.set': Method<{ key: string; tool: string; level: Level }, None>;
  /** The agent makes `command` canonical, and gives an allow rule without `classes` those of its command. */
  'policy.addRule': Method<RuleTerms, Rule>;
  'policy.removeRule': Method<{ id: string }, Rule>;
  'policy.suggest': Method<None, Suggestion[]>;
  grant: Method<{ key: string; folder: string; branch: string; expiresAt: string }, Rule[]>;
  /** Enrols the caller's shell as a terminal. Without `passphrase` (or recovery code), the person is asked. */
  me: Method<{ passphrase?: string }, { key: string; shell: string; pid: number }>;
  /** Shows what it would restore. With that plan's `time` as `confirm`, it restores it. */
  undo: Method<{ confirm?: string }, Undo>;
  'sessions.list': Method<None, SessionGrant[]>;
  /** Without `id`, all of them. */
  'sessions.revoke': Method<{ id?: string }, { revoked: number }>;

  /** Oldest first. */
  requests: Method<None, Card[]>;
  /** Only from an enrolled terminal. */
  answer: Method<{ id: string; digest?: string; answer: Answer }, Card>;
  /**
   * Only from an enrolled terminal, which counts as a surface while it listens. Sends a `cards` event at once and on
   * each change. With `id`, only that card, and it returns when the card is settled; otherwise it never returns.
   */
  watch: Method<{ id?: string }, None>;

  /** Newest first. */
  audit: Method<AuditFilter, AuditRow[]>;
  /** Fails with CW_AUDIT_BROKEN, naming the first bad row. */
  'audit.verify': Method<None, Verified>;

  health: Method<None, Health>;
  /** Says what it mended, one line each. */
  repair: Method<None, string[]>;
}
