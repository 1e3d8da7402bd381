import { Args, Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done, hint } from '../../cli/format';
import { CwError } from '../../diagnostics/error';
import type { ExportStatus } from '../../protocol/team';

export default class AuditExport extends CwCommand {
  static override summary = 'Keep sending the audit log to an OpenTelemetry collector';
  static override args = {
    url: Args.string({ description: 'Its OTLP/HTTP address. Without it, send what is due now', ignoreStdin: true }),
  };
  static override flags = {
    header: Flags.string({
      description: "A header for the collector, such as 'Authorization: Bearer cw://NAME'",
      multiple: true,
      multipleNonGreedy: true,
    }),
    off: Flags.boolean({ description: 'Stop exporting', exclusive: ['header'] }),
  };

  async run(): Promise<{ export: ExportStatus | null }> {
    const { args, flags } = await this.parse(AuditExport);
    if (flags.header && !args.url) throw new CwError('CW_USAGE', '--header needs the address', 'Give both again.');
    const status = await this.call('team.export', { url: args.url, headers: flags.header, off: flags.off });
    if (status?.problem) {
      const fix = `Check the collector. The rows after ${status.sentUpTo} are kept, and the agent goes on trying.`;
      throw new CwError('CW_UPSTREAM', status.problem, fix);
    }
    if (status) this.print(done(`Sent up to row ${status.sentUpTo} to ${status.url}. New rows follow by themselves.`));
    else this.print('The audit log is not exported.', hint('Start with `cw audit export URL`.'));
    return { export: status };
  }
}
