import { Flags } from '@oclif/core';
import { thisBuild } from '../cli/build';
import { CwCommand, word } from '../cli/command';
import { hasTerminal } from '../cli/input';
import { creationLines, openVault } from '../cli/open-vault';
import { hardenReport } from '../cli/reports';
import { toolList } from '../cli/tool-list';
import { commandLine } from '../diagnostics/printable';
import type { ToolState } from '../harden/list';
import type { Api } from '../protocol/api';

export default class Harden extends CwCommand {
  static override summary = 'Put tools behind the gate, and move their logins into the vault';
  static override examples = ['cw harden gh git', 'cw harden --list'];
  static override strict = false;
  static override args = { tool: { ...word('The tools to harden, such as gh and git'), required: false } };
  static override flags = {
    'keep-login': Flags.boolean({ description: 'Gate the tool, but leave its own login where it is' }),
    list: Flags.boolean({
      description: 'Show which tools are installed, hardened and sealed',
      exclusive: ['keep-login'],
    }),
  };

  private async list(tools: string[]): Promise<ToolState[]> {
    const { toolStatesAsFound } = await import('../harden/list');
    const states = toolStatesAsFound(this.paths, process.env, tools);
    this.print(...toolList(states));
    return states;
  }

  async run(): Promise<ToolState[] | (Api['harden']['result'] & { recoveryCode?: string })> {
    const { argv, flags } = await this.parse(Harden);
    if (flags.list) return this.list(argv as string[]);
    // Checked here too, so that a mistyped name does not create a vault.
    const { checkedTools } = await import('../harden/stores');
    const tools = checkedTools(argv as string[], this.paths);
    if (tools.includes('npm') && !flags['keep-login'] && hasTerminal())
      await (await import('../harden/shared-login')).confirmMovingNpmLogin(process.env);
    const opened = await openVault(this.paths);
    // Shown before the rest, so that an interrupted or failed harden does not lose the recovery code.
    if (opened.created) this.print(...creationLines(opened), '');
    const hasSsh = tools.includes('ssh');
    const passphrases =
      hasSsh && hasTerminal() ? await (await import('../ssh/passphrases')).askKeyPassphrases(process.env) : undefined;
    const params = { tools, keepLogin: flags['keep-login'] ?? false, build: thisBuild(), passphrases };
    const report = await this.call('harden', params).catch((error: unknown) => {
      if (opened.created && this.jsonEnabled()) process.stderr.write(`${creationLines(opened).join('\n')}\n`);
      throw error;
    });
    // The agent may have handed over, and its successor serves ssh by the time that it answers.
    if (hasSsh) await this.call('status', {});
    const changes = [...report.changes, ...(report.enrolled ? [`Enrolled this terminal (${report.enrolled})`] : [])];
    this.print(...hardenReport({ ...report, changes }, commandLine(['cw', 'unharden', ...tools])));
    return { ...report, recoveryCode: opened.recoveryCode };
  }
}
