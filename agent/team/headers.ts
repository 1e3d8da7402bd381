// The collector's headers, as `Name: value` lines in which `cw://NAME` stands for a secret.
import { HIDDEN } from '../../src/audit/redact';
import { CwError } from '../../src/diagnostics/error';
import { REFERENCES, referencesIn, referenceTo } from '../../src/secrets/reference';
import type { Vault } from '../../src/vault/vault';
import { mayGoTo } from '../proxy/hosts';

/** Any launcher may list the policy, and a header may hold a key, so they are a record of the vault. */
const NOTE = 'audit export headers';

export function keepHeaders(vault: Vault, kept: { url: string; lines: string[] } | undefined): void {
  vault.setNote(NOTE, kept);
}

export function keptHeaders(vault: Vault, url: string): string[] {
  const kept = vault.note<{ url: string; lines: string[] }>(NOTE);
  return kept?.url === url ? kept.lines : [];
}

function partsOf(line: string): [name: string, value: string] {
  const [, name, value] = /^([\w-]+) *[:=] *([!-~][ -~]*)$/.exec(line.trim()) ?? [];
  if (name && value) return [name, value];
  const fix = "Write --header 'Authorization: Bearer cw://NAME'.";
  throw new CwError('CW_USAGE', 'a header is not a name and a value in ASCII', fix);
}

/** For the card and the log: the secrets that it names, in a form that is not hidden as a header's value would be. */
export function shownHeader(line: string): string {
  const [name, value] = partsOf(line);
  return `${name} ${referencesIn(value).map(referenceTo).join(' ') || HIDDEN}`;
}

export function headersFor({ named }: Vault, url: string, lines: string[]): Record<string, string> {
  const valueOf = (_: string, name: string): string => {
    const secret = named.resolve(name, '/');
    if (secret.hosts.length > 0 && !mayGoTo(secret, new URL(url)))
      throw new CwError('CW_HOST', `${name} goes only to ${secret.hosts.join(', ')}`, "Name the collector's own key.");
    const value = secret.kind === 'value' ? named.stored(secret) : '';
    if (/^[ -~]+$/.test(value)) return value;
    throw new CwError('CW_USAGE', `${name} is not a plain value of one line`, 'Save the key itself with `cw save`.');
  };
  return Object.fromEntries(lines.map(partsOf).map(([name, value]) => [name, value.replace(REFERENCES, valueOf)]));
}
