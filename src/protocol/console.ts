import type { AuditFilter, AuditRow } from '../audit/types';
import type { Build } from '../cli/build';
import type { UsageBucket } from '../console/usage';
import type { DoctorReport } from '../doctor/doctor';
import type { Card, SessionGrant } from '../gate/types';
import type { ToolState } from '../harden/list';
import type { Pin } from '../policy/types';
import type { FixOutcome } from '../scan/fix';
import type { ScanReport } from '../scan/types';
import type { ListedSecret } from '../secrets/types';
import type { VaultState } from '../vault/types';
import type { Method, None } from './method';

export interface Link {
  url: string;
  expiresAt: string;
}

export interface ConsoleApi {
  /** Only from an enrolled terminal. The link works once. On a desktop, it also adds the menu entry. */
  'console.link': Method<None, Link & { changes: string[] }>;
  /** For the menu entry: the agent opens the person's browser itself, so the caller never sees the link. */
  'console.show': Method<None, None>;
}

export interface ToolRow extends ToolState {
  pin?: Pin;
  pinState: 'intact' | 'changed' | 'gone';
  /** Their names. */
  logins: string[];
}

/** What only the page asks: the agent does here what `cw` does in its own process. */
export interface PageApi {
  'page.audit': Method<AuditFilter, AuditRow[]>;
  'page.usage': Method<{ since: string }, UsageBucket[]>;
  /** As `secrets.list`, but without a row in the audit log each time that the page refreshes. */
  'page.secrets': Method<None, ListedSecret[]>;
  'page.tools': Method<None, ToolRow[]>;
  'page.scan': Method<None, ScanReport>;
  /** Scans again, and fixes those of these findings that are still there. */
  'page.fix': Method<{ ids: string[] }, FixOutcome[]>;
  'page.doctor': Method<{ fix: boolean }, DoctorReport>;
}

/** These run in a thread of their own. */
export type JobName = 'page.audit' | 'page.usage' | 'page.doctor';

export interface PageSession {
  /** The page shows this to the agent. */
  key: string;
  /** The agent shows this to the page, which then knows that no other program has taken the port. */
  proof: string;
}

/** One line of the page's event stream, sent whenever any of it changes. */
export interface LiveState {
  proof: string;
  cards: Card[];
  grants: SessionGrant[];
  vault: VaultState;
  hasPasskey: boolean;
  /** The agent shows desktop notifications itself, so the page need not. */
  notifies: boolean;
  /** Each changes when that store does. */
  stamps: { vault: string; audit: string };
  /** The folder that commands are explained in. */
  cwd: string;
  home: string;
  tools: string[];
  build: Build;
}
