import { count, dim, done, failed, hint, paint, table, warned } from '../cli/format';
import { printable } from '../diagnostics/printable';
import type { FixOutcome } from './fix';
import type { Finding, ScanReport } from './types';

const MAX_UNREADABLE = 5;

/** Findings of one file that one command fixes are listed together, with that command once. */
function findingLines(findings: Finding[]): string[] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = JSON.stringify([finding.path, finding.fix, finding.note]);
    if (!groups.get(key)?.push(finding)) groups.set(key, [finding]);
  }
  return [...groups.values()].flatMap((group) => {
    const [{ fix, note }] = group as [Finding];
    const rows = group.map(({ place, name, what, path, preview }) => [
      { text: place, style: 'bold' as const },
      name && path ? `${name} (${what})` : what,
      dim(preview),
    ]);
    return [...table(rows), `  Fix: ${paint('cyan', printable(fix))}`, ...(note ? [`  ${hint(note)}`] : []), ''];
  });
}

export function fixLines(outcomes: FixOutcome[]): string[] {
  return outcomes.flatMap(({ command, notes, error }) => [
    error ? failed(`${command}: ${error.code}: ${error.message}`) : done(command),
    ...(error ? [error.fix] : notes).map((note) => `  ${hint(note)}`),
    '',
  ]);
}

export function reportLines({ findings, omitted, files, unreadable }: ScanReport, afterFix: boolean): string[] {
  const fixable = findings.filter(({ action }) => action).length;
  const found = `${count(findings.length + omitted, 'secret')} ${afterFix ? 'still ' : ''}in plain text`;
  const unread = unreadable.slice(0, MAX_UNREADABLE).map(({ path, why }) => `Could not read ${path} (${why}).`);
  if (unreadable.length > MAX_UNREADABLE)
    unread.push(`Nor ${unreadable.length - MAX_UNREADABLE} more; --json lists them.`);
  return [
    ...findingLines(findings),
    ...unread.map(warned),
    findings.length > 0
      ? `${found}, from ${count(files, 'file')} looked at.`
      : (unread.length > 0 ? printable : done)(`No secrets found in ${count(files, 'file')}.`),
    ...(omitted > 0 ? [hint(`Only the first ${findings.length} are listed.`)] : []),
    ...(fixable > 0 && !afterFix
      ? [hint(`With --fix, ${fixable} of them move into the vault. That can be undone.`)]
      : []),
  ];
}
