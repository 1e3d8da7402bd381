import { type Cell, count, dim, hint, paint, table } from '../cli/format';
import { blocks, hardenReport } from '../cli/reports';
import { printable } from '../diagnostics/printable';
import type { DoctorReport } from '../doctor/doctor';
import { doctorLines } from '../doctor/report';
import type { Applied } from './apply';
import type { Plan, Task } from './plan';

export function taskLines({ actions, problems }: Task): { text: string; isProblem: boolean }[] {
  const lines = [
    ...actions.map((text) => ({ text, isProblem: false })),
    ...problems.map((problem) => ({ text: `left alone: ${problem}`, isProblem: true })),
  ];
  return lines.length > 0 ? lines : [{ text: 'already set up', isProblem: false }];
}

export function planLines({ machine, tasks, notes }: Plan): string[] {
  const rows = tasks.flatMap((task) =>
    taskLines(task).map(({ text, isProblem }, index): Cell[] => [
      { text: index === 0 ? task.name : '', style: 'bold' },
      isProblem ? { text, style: 'yellow' } : task.actions.length > 0 ? text : dim(text),
    ]),
  );
  return [`${paint('bold', 'CmdWarden set-up')}  ${hint(machine)}`, '', ...table(rows, '  '), '', ...notes.map(hint)];
}

const UNDO = 'cw uninstall';

function failureLines({ failures }: Applied): string[] {
  return failures.map((failure) => `${paint('red', '✗')} ${printable(failure)}`);
}

export function closingLog(applied: Applied, checked: DoctorReport): string[] {
  return blocks(hardenReport(applied, UNDO), failureLines(applied), [
    paint('bold', 'cw doctor'),
    ...doctorLines(checked),
  ]);
}

/** Only the end of it stays in view, so the checks that pass are counted, and what to do next comes last. */
export function closingScreen(applied: Applied, checked: DoctorReport, hasNewCode: boolean): string[] {
  const passed = checked.findings.filter(({ status }) => status === 'ok');
  const findings = checked.findings.filter(
    ({ status, fix }) => status !== 'ok' && !applied.next.some((step) => fix?.endsWith(step)),
  );
  const doctor = [
    `${paint('bold', 'cw doctor')}  ${hint(`${count(passed.length, 'check')} passed`)}`,
    ...doctorLines({ ...checked, findings }).filter(Boolean),
  ];
  const next = [...(hasNewCode ? ['Keep the recovery code from above.'] : []), ...applied.next];
  return hardenReport({ ...applied, next }, UNDO, blocks(failureLines(applied), doctor));
}
