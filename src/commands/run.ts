import { Args, Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { CwError } from '../diagnostics/error';
import type { GuardPlan } from '../guard/plan';
import { type GuardStatus, guardStatus, statusLine } from '../guard/status';

const HOW = "Write it as in `cw run claude -- ARG...`, with the harness's own arguments after the --.";
const repeated = (description: string, helpValue: string) =>
  Flags.string({ description, helpValue, multiple: true, multipleNonGreedy: true });

export default class Run extends CwCommand {
  static override summary = 'Start an AI harness guarded and confined, with references in place of credentials';
  static override usage = ['run HARNESS [FLAGS] [-- ARG...]', 'run --status'];
  static override examples = [
    'cw run claude',
    "cw run codex --allow-command 'npm test' -- resume",
    'cw run gemini --dry-run',
  ];
  static override args = { harness: Args.string({ description: 'One of `cw harness list`', ignoreStdin: true }) };
  static override flags = {
    command: Flags.string({ description: 'The program to start, if not the usual one', helpValue: 'PATH' }),
    'allow-command': repeated(
      'Let `cw inject` give this command the stored values, until the harness exits',
      'COMMAND',
    ),
    keep: repeated('Leave this variable as it is', 'VARIABLE'),
    'allow-read': repeated('Let it read this credential file or folder', 'PATH'),
    'allow-write': repeated('Let it write this file or folder too', 'PATH'),
    'allow-socket': repeated('Let it connect to this socket, or those in this folder', 'PATH'),
    'no-confine': Flags.boolean({ description: "Guard it, but leave out the system's sandbox" }),
    'dry-run': Flags.boolean({ description: 'Show the plan, and store and start nothing' }),
    status: Flags.boolean({ description: 'Say whether this shell is guarded' }),
  };

  async run(): Promise<GuardPlan | GuardStatus> {
    const end = this.argv.includes('--') ? this.argv.indexOf('--') : this.argv.length;
    const rest = this.argv.slice(end + 1);
    const { args, flags } = await this.parse(Run, this.argv.slice(0, end));
    if (flags.status) {
      const status = await guardStatus(this.paths);
      this.print(statusLine(status));
      return status;
    }
    if (args.harness === undefined) throw new CwError('CW_USAGE', 'no harness is named', HOW);
    const options = {
      harness: args.harness,
      args: rest,
      command: flags.command,
      allowCommands: flags['allow-command'] ?? [],
      keep: flags.keep ?? [],
      confine: !flags['no-confine'],
      allowRead: flags['allow-read'] ?? [],
      allowWrite: flags['allow-write'] ?? [],
      allowSockets: flags['allow-socket'] ?? [],
    };
    const { planGuard, planReport, startGuarded } = await import('../guard');
    const plan = planGuard(this.paths, options, process.env);
    if (!flags['dry-run']) return startGuarded(this.paths, options, plan);
    this.print(...planReport(plan, process.env));
    return plan;
  }
}
