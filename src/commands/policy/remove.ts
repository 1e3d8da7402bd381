import { CwCommand, word } from '../../cli/command';
import { done } from '../../cli/format';
import { describeRuleWithEnd } from '../../cli/rules';
import type { Rule } from '../../policy/types';

export default class PolicyRemove extends CwCommand {
  static override summary = 'Remove a rule';
  static override args = { id: word('The rule, as `cw policy list` shows it') };

  async run(): Promise<Rule> {
    const { args } = await this.parse(PolicyRemove);
    const rule = await this.call('policy.removeRule', { id: args.id });
    this.print(done(`Removed the rule: ${rule.effect} ${describeRuleWithEnd(rule)}`));
    return rule;
  }
}
