import { shorten } from './redact';
import type { AuditEntry } from './types';

/** Far more than a real command's, and a small part of a segment. */
const MAX_TEXT = 4096;
const MAX_TARGET = 64 * 1024;

/** Much of a row is the caller's own text. Unbounded, a few requests would rotate the whole log out. */
export function boundedEntry(entry: AuditEntry): AuditEntry {
  const [tool, cwd, why] = shorten([entry.tool, entry.cwd, entry.why], MAX_TEXT) as [string, string, string];
  const [command, flags] = [entry.command, entry.flags].map((words) => words && shorten(words));
  const target = JSON.stringify(entry.target ?? {}).length > MAX_TARGET ? undefined : entry.target;
  return { ...entry, tool, cwd, why, command, flags, target };
}

/** A copy of plain data with each long text cut, for what is sent to every surface again and again. */
export function boundedTexts<Data>(data: Data): Data {
  const cut = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? shorten([value], MAX_TEXT)[0] : value;
  return JSON.parse(JSON.stringify(data, cut)) as Data;
}
