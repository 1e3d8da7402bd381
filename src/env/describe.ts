import { basename } from 'node:path';
import { commandLine } from '../diagnostics/printable';
import type { ImportReport } from './import';

function waysToRun({ path, format, moved }: ImportReport, shown: string): string[] {
  if (format === 'env-file')
    return [`Run programs with: ${commandLine(['cw', 'inject', '--env-file', shown, '--', 'COMMAND'])}`];
  if (format === 'shell-history') return ['If one of these still works, revoke it: it has been lying in plain text.'];
  if (format === 'harness-config') {
    const rules = moved.map(({ name, command = [] }) =>
      commandLine(['cw', 'policy', 'allow', '--secret', name, '--', 'inject', ...command]),
    );
    return [
      'Restart the harness. You are asked when it starts such a server, unless you allow that ahead:',
      ...new Set(rules.map((rule) => `  ${rule}`)),
    ];
  }
  const wanted = moved.map(({ key, name }) => (key === name ? `+${name}` : `+${key}=${name}`));
  const when = basename(path) === '.envrc' ? 'After `direnv allow`' : 'In a new terminal';
  return [
    `${when}, run the programs that need these with: ${commandLine(['cw', 'inject', ...wanted, '--', 'COMMAND'])}`,
  ];
}

/** How to go on working after an import, and how to take it back. */
export function howToUse(report: ImportReport, shown: string): string[] {
  if (report.moved.length === 0) return [];
  return [...waysToRun(report, shown), `Undo: ${commandLine(['cw', 'env', 'undo', shown])}`];
}
