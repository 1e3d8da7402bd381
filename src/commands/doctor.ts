import { Flags } from '@oclif/core';
import { thisBuild } from '../cli/build';
import { CwCommand } from '../cli/command';
import { type Cell, count, dim, done, table } from '../cli/format';
import type { DoctorReport } from '../doctor/doctor';
import type { Finding } from '../doctor/finding';

const MARKS: Record<Finding['status'], Cell> = {
  ok: { text: '✓', style: 'green' },
  warning: { text: '!', style: 'yellow' },
  problem: { text: '✗', style: 'red' },
};

function rowsOf({ status, check, code, message, fix }: Finding): Cell[][] {
  const row = [MARKS[status], check, code ? `${code}: ${message}` : message];
  return fix ? [row, ['', '', dim(fix)]] : [row];
}

export default class Doctor extends CwCommand {
  static override summary = 'Check the agent, the vault, the shims and your shells, and name each fix';
  static override flags = {
    fix: Flags.boolean({ summary: 'Mend what is safe to mend; never accepts a changed binary' }),
  };

  async run(): Promise<DoctorReport> {
    const { flags } = await this.parse(Doctor);
    const { doctor } = await import('../doctor/doctor');
    const context = { paths: this.paths, env: process.env, cwd: process.cwd(), build: thisBuild() };
    const report = await doctor({ ...context, call: (method, params) => this.call(method, params) }, flags);
    const problems = report.findings.filter(({ status }) => status === 'problem').length;
    this.print(
      ...report.fixed.map((change) => done(`fixed: ${change}`)),
      ...table(report.findings.flatMap(rowsOf)),
      '',
      report.ok ? 'No problems found.' : `${count(problems, 'problem')} found.`,
    );
    if (!report.ok) process.exitCode = 1;
    return report;
  }
}
