import type { Pin } from '../policy/types';

/** The text may come from the user's files: escape it with `printable`. */
export interface Finding {
  check: string;
  /** Only a `problem` makes `cw doctor` fail. */
  status: 'ok' | 'warning' | 'problem';
  message: string;
  fix?: string;
  code?: string;
  /** The agent's method that mends it under `--fix`. */
  remedy?: 'repair' | 'harden';
}

/** The hardened tools. The hash is known only while the vault is open. */
export type HardenedTools = Record<string, Pick<Pin, 'path' | 'keepLogin'> & Partial<Pin>>;

export const ok = (check: string, message: string): Finding => ({ check, status: 'ok', message });
export const warning = (check: string, message: string, fix?: string): Finding => ({
  check,
  status: 'warning',
  message,
  fix,
});
export const problem = (check: string, message: string, fix: string): Finding => ({
  check,
  status: 'problem',
  message,
  fix,
});

/** A problem that hardening again mends. */
export function drift(check: string, message: string): Finding {
  return { ...problem(check, message, 'Run `cw doctor --fix`.'), remedy: 'harden' };
}

export function orOk(findings: Finding[], check: string, message: string): Finding[] {
  return findings.length > 0 ? findings : [ok(check, message)];
}
