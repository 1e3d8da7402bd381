// The collector's headers, as `Name: value` lines in which `cw://NAME` stands for a secret.
import { HIDDEN } from '../../src/audit/redact';
import { CwError } from '../../src/diagnostics/error';
import type { AuditExport } from '../../src/policy/types';
import { REFERENCES, referencesIn, referenceTo } from '../../src/secrets/reference';
import { seal, unseal } from '../../src/vault/seal';
import type { Vault } from '../../src/vault/vault';
import { mayGoTo } from '../proxy/hosts';

const keyOf = (vault: Vault): Buffer => vault.derivedKey('audit export headers');

export const sealHeaders = (vault: Vault, url: string, lines: string[]): string =>
  seal(keyOf(vault), url, JSON.stringify(lines));

export const unsealHeaders = (vault: Vault, { url, sealedHeaders }: AuditExport): string[] =>
  JSON.parse(unseal(keyOf(vault), url, sealedHeaders).toString()) as string[];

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
