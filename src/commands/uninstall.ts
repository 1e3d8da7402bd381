import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { commandContext } from '../cli/context';
import { failed } from '../cli/format';
import { hasTerminal } from '../cli/input';
import { hardenReport } from '../cli/reports';
import type { UninstallReport } from '../setup/uninstall';

export default class Uninstall extends CwCommand {
  static override summary = 'Undo all that CmdWarden changed, and put logins and .env values back';
  static override examples = ['cw uninstall', 'cw uninstall --yes --export secrets.json'];
  static override flags = {
    yes: Flags.boolean({
      char: 'y',
      summary: 'Do it without asking; the policy and the audit log go too, unless --keep-data',
    }),
    export: Flags.string({ summary: 'Write what only the vault holds to this new file, in plain text' }),
    'keep-data': Flags.boolean({ summary: 'Keep the vault, the policy and the audit log', default: false }),
  };

  async run(): Promise<UninstallReport | undefined> {
    const { flags } = await this.parse(Uninstall);
    const { uninstall } = await import('../setup/uninstall');
    const mayAsk = hasTerminal() && !this.jsonEnabled();
    const report = await uninstall(commandContext(this.paths), {
      yes: flags.yes,
      keepData: flags['keep-data'],
      exportTo: flags.export,
      mayAsk,
    });
    if (!report) return void this.print('Nothing was changed.');
    const failures = report.failures.map(failed);
    this.print(...failures, ...hardenReport({ ...report, tools: [] }, 'cw setup'));
    if (failures.length > 0) process.exitCode = 1;
    return report;
  }
}
