import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { hint } from '../../cli/format';
import { exportLines, SHELLS, shellVariables } from '../../proxy/environment';

export default class ProxyEnv extends CwCommand {
  static override summary = 'Print the settings that send curl, Node, Python and git through the placeholder proxy';
  static override examples = ['eval "$(cw proxy env)"', 'cw proxy env --shell fish | source'];
  static override flags = {
    shell: Flags.option({ description: 'The syntax; sh serves bash and zsh', options: SHELLS, default: 'sh' })(),
  };

  async run(): Promise<Record<string, string>> {
    const { flags } = await this.parse(ProxyEnv);
    const settings = await this.call('proxy.start', {});
    const variables = shellVariables(this.paths, settings, process.env);
    if (settings.movedFrom) {
      process.stderr.write(
        `CmdWarden: another program has taken ${settings.movedFrom}, so the proxy has moved. Shells with the old settings need the new ones.\n`,
      );
    }
    this.print(...exportLines(variables, flags.shell));
    const apply = flags.shell === 'fish' ? 'cw proxy env --shell fish | source' : 'eval "$(cw proxy env)"';
    if (process.stdout.isTTY) this.print(hint(`# To use them in this shell: ${apply}`));
    return variables;
  }
}
