import { type Cell, dim, hint, paint, table } from '../cli/format';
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
