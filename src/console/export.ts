import type { AuditRow } from '../audit/types';
import { commandLine, printable } from '../diagnostics/printable';
import { describeTarget } from '../gate/describe';

const COLUMNS: Record<string, (row: AuditRow) => string | null | undefined> = {
  time: (row) => row.time,
  decision: (row) => row.decision,
  by: (row) => row.by,
  code: (row) => row.code,
  class: (row) => row.class,
  launcher: (row) => row.launcher,
  tool: (row) => row.tool,
  command: (row) => commandLine([row.tool, ...row.args]),
  target: (row) => describeTarget(row.target ?? {}),
  folder: (row) => row.cwd,
  chain: (row) => row.chain.join(' < '),
  reason: (row) => row.reason,
  why: (row) => row.why,
};

/** An apostrophe keeps a spreadsheet from running a cell, also where its locale splits the line at a semicolon. */
function cell(text: string): string {
  const inert = printable(text).replace(/(^|;)(?=[\s"]*[-=+@＝＋－＠])/g, "$1'");
  return `"${inert.replaceAll('"', '""')}"`;
}

const csvLine = (cells: string[]): string => `${cells.map(cell).join(',')}\r\n`;

export interface ExportFormat {
  type: string;
  head: string;
  row(row: AuditRow, index: number): string;
  tail: string;
}

export const EXPORT_FORMATS = {
  json: {
    type: 'application/json',
    head: '[',
    row: (row, index) => `${index > 0 ? ',' : ''}\n${JSON.stringify(row)}`,
    tail: '\n]\n',
  },
  csv: {
    type: 'text/csv',
    // Excel reads UTF-8 only after a byte order mark.
    head: `\ufeff${csvLine(Object.keys(COLUMNS))}`,
    row: (row) => csvLine(Object.values(COLUMNS).map((read) => read(row) ?? '')),
    tail: '',
  },
} satisfies Record<string, ExportFormat>;
