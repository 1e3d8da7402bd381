import { Flags } from '@oclif/core';
import type { AuditRow } from '../../audit/types';
import { COMMAND_CLASSES } from '../../classify/types';
import { CwCommand } from '../../cli/command';
import { pastTime } from '../../cli/duration';
import { hint } from '../../cli/format';
import { auditReport } from '../../cli/reports';

const SCREEN_ROWS = 50;

export default class Audit extends CwCommand {
  static override summary = 'Show what was asked and decided, newest first';
  static override examples = ['cw audit --decision deny --since 2h', 'cw audit --json --limit 10'];
  static override flags = {
    limit: Flags.integer({
      description: `At most this many rows (default: ${SCREEN_ROWS}, or all with --json)`,
      helpValue: 'N',
      min: 1,
    }),
    launcher: Flags.string({ description: 'Only this launcher', helpValue: 'KEY', aliases: ['key'] }),
    tool: Flags.string({ description: 'Only this tool', helpValue: 'TOOL' }),
    class: Flags.option({ description: 'Only this class', options: COMMAND_CLASSES })(),
    decision: Flags.option({ description: 'Only this decision', options: ['allow', 'deny'] as const })(),
    since: Flags.string({ description: 'Only since a date (2027-01-31) or a while ago (2h)', helpValue: 'WHEN' }),
    search: Flags.string({ description: 'Only with this in the command, target, folder or reason', helpValue: 'TEXT' }),
  };

  async run(): Promise<AuditRow[]> {
    const { flags } = await this.parse(Audit);
    const { json, limit = json ? undefined : SCREEN_ROWS, since, ...filter } = flags;
    const rows = await this.call('audit', { ...filter, limit, since: since === undefined ? since : pastTime(since) });
    if (json) return rows;
    this.print(...auditReport(rows, since !== undefined || Object.keys(filter).length > 0));
    if (!flags.limit && rows.length === limit) this.print(hint(`The newest ${limit} rows. See more with --limit N.`));
    return rows;
  }
}
