import { type Cell, count, dim, done, table } from '../cli/format';
import type { DoctorReport } from './doctor';
import type { Finding } from './finding';

const MARKS: Record<Finding['status'], Cell> = {
  ok: { text: '✓', style: 'green' },
  warning: { text: '!', style: 'yellow' },
  problem: { text: '✗', style: 'red' },
};

function rowsOf({ status, check, code, message, fix }: Finding): Cell[][] {
  const row = [MARKS[status], check, code ? `${code}: ${message}` : message];
  return fix ? [row, ['', '', dim(fix)]] : [row];
}

export function doctorLines({ ok, fixed, findings }: DoctorReport): string[] {
  const problems = findings.filter(({ status }) => status === 'problem').length;
  return [
    ...fixed.map((change) => done(`fixed: ${change}`)),
    ...table(findings.flatMap(rowsOf)),
    '',
    ok ? 'No problems found.' : `${count(problems, 'problem')} found.`,
  ];
}
