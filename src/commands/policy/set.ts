import { CwCommand, word } from '../../cli/command';
import { done } from '../../cli/format';
import { type Level, LEVELS } from '../../policy/types';
import type { Api } from '../../protocol/api';

export default class PolicySet extends CwCommand {
  static override summary = "Set a launcher's level for a tool";
  static override examples = ['cw policy set harness:claude-code git trusted'];
  static override args = {
    key: word('The launcher, as `cw policy list` names it'),
    tool: word("The tool, or '*' for all"),
    level: word('How much it may do without asking', LEVELS),
  };

  async run(): Promise<Api['policy.set']['params']> {
    const { args } = await this.parse(PolicySet);
    const setting = { key: args.key, tool: args.tool, level: args.level as Level };
    await this.call('policy.set', setting);
    this.print(
      done(`${args.key} now has the level ${args.level} for ${args.tool === '*' ? 'every tool' : args.tool}.`),
    );
    return setting;
  }
}
