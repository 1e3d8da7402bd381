export const SLOT_KINDS = ['keyring', 'passphrase', 'recovery', 'systemd'] as const;
export type SlotKind = (typeof SLOT_KINDS)[number];
export type VaultState = 'absent' | 'locked' | 'unlocked' | 'damaged';

/** A tool's login for one account on one host. */
export interface Login {
  /** The pack whose stock store it came from. git also uses the logins of gh. */
  tool: string;
  /** As in `Target.host`. */
  host: string;
  protocol: 'https' | 'http';
  account: string;
  /** The account that the tool uses for this host unless told otherwise. */
  active: boolean;
  /** For git's `useHttpPath`: the one repository path that this login is for. */
  path?: string;
  /** Where `cw unharden` puts it back, in the tool's own terms: `keyring`, a file, or a credential helper. */
  source: string;
  /** Its source is a helper that renews the value, so that is asked again when a server rejects it. */
  refreshes?: boolean;
}

export interface LoginWithSecret extends Login {
  secret: string;
}

/** The unlocked vault. Each change is on disk, and was read back, when its call returns. */
export interface OpenVault {
  logins(): readonly Login[];
  secretOf(login: Login): string;
  /** Makes these the logins of that tool, dropping its others. */
  replaceLogins(tool: string, logins: LoginWithSecret[]): void;
  /** CmdWarden's own sealed notes, as JSON values: the policy, the broker's CA, files as they were before harden. */
  note<T>(name: string): T | undefined;
  /** `undefined` removes the note. */
  setNote(name: string, value: unknown): void;
  /** Several at once, all or nothing. */
  setNotes(changes: [name: string, value: unknown][]): void;
}
