export const DETECTORS = {
  'credential-file': "A tool's own login file",
  'env-file': 'A .env file',
  'shell-profile': 'A shell profile',
  'shell-history': 'A shell history',
  environment: 'An environment variable',
  'harness-config': 'A harness or MCP config file',
  'ssh-key': 'An SSH key without a passphrase',
  file: 'Any other file',
} as const;

export type Detector = keyof typeof DETECTORS;

/** What `--fix` does for a finding. */
export type FixAction = { kind: 'harden'; tool: string } | { kind: 'import'; path: string; key: string };

export interface Fix {
  /** The command that fixes it. */
  fix: string;
  /** What the command leaves to the person. */
  note?: string;
  /** Absent when only the person can do it. */
  action?: FixAction;
}

/** It never holds the value. */
export interface Finding extends Fix {
  /** The same in the next scan, while the secret stays on its line. */
  id: string;
  detector: Detector;
  /** What kind of secret it is, in words. */
  what: string;
  /** The variable that holds it, if any. */
  name?: string;
  /** `~/.bashrc:12`, or `$NAME`. */
  place: string;
  /** These three are null for the environment. */
  path: string | null;
  line: number | null;
  column: number | null;
  preview: string;
}

export interface ScanRequest {
  /** Absolute. With none, the scan covers the usual places and the folder `cwd`. */
  paths: string[];
  cwd: string;
  env: Record<string, string | undefined>;
}

export interface ScanReport {
  findings: Finding[];
  /** How many more there were than a report holds. */
  omitted: number;
  /** How many files were looked at. */
  files: number;
  unreadable: { path: string; why: string }[];
}

/** `total` is undefined while files are still being listed. */
export type OnProgress = (done: number, total?: number) => void;
