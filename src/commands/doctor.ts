import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { commandContext } from '../cli/context';
import type { DoctorReport } from '../doctor/doctor';
import { doctorLines } from '../doctor/report';

export default class Doctor extends CwCommand {
  static override summary = 'Check the agent, the vault, the shims and your shells, and name each fix';
  static override flags = {
    fix: Flags.boolean({ summary: 'Mend what is safe to mend; never accepts a changed binary' }),
  };

  async run(): Promise<DoctorReport> {
    const { flags } = await this.parse(Doctor);
    const { doctor } = await import('../doctor/doctor');
    const report = await doctor(commandContext(this.paths), flags);
    this.print(...doctorLines(report));
    if (!report.ok) process.exitCode = 1;
    return report;
  }
}
