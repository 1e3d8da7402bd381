import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { commandContext } from '../cli/context';
import type { SetupReport } from '../setup/flow';

export default class Setup extends CwCommand {
  static override summary = 'Find your tools and AI harnesses, and protect them all in one go';
  static override usage = 'setup [--dry-run | --yes [--stdin]] [--[no-]sandbox] [--json]';
  static override examples = ['cw setup', 'cw setup --dry-run', 'cw setup --yes --sandbox'];
  static override flags = {
    yes: Flags.boolean({ char: 'y', summary: 'Carry out the plan without asking' }),
    'dry-run': Flags.boolean({ summary: 'Show the plan and change nothing' }),
    stdin: Flags.boolean({ summary: "Read the vault's passphrase from standard input", dependsOn: ['yes'] }),
    sandbox: Flags.boolean({
      summary: "Let gated commands out of a harness's sandbox; otherwise only the checklist offers it",
      allowNo: true,
    }),
  };

  async run(): Promise<SetupReport> {
    const { flags } = await this.parse(Setup);
    const { setup } = await import('../setup/flow');
    const report = await setup(commandContext(this.paths), {
      ...flags,
      dryRun: flags['dry-run'],
      json: this.jsonEnabled(),
      print: (...lines) => this.print(...lines),
    });
    if (!report.ok) process.exitCode = 1;
    return report;
  }
}
