import { Flags } from '@oclif/core';
import { CwCommand, word } from '../cli/command';
import { durationMs } from '../cli/duration';
import { done, hint } from '../cli/format';
import { describeRuleWithEnd } from '../cli/rules';
import type { Rule } from '../policy/types';

export default class Grant extends CwCommand {
  static override summary =
    'Let a launcher push and open pull requests on some branches of one repository, for a while';
  static override examples = ["cw grant harness:claude-code --repo . --branch 'agent/*' --for 10h"];
  static override args = { key: word('The launcher, as `cw whoami` names it') };
  static override flags = {
    repo: Flags.string({ description: 'The folder of a clone', helpValue: 'DIR', default: '.' }),
    branch: Flags.string({ description: 'The branches; * is a wildcard', helpValue: 'GLOB', required: true }),
    for: Flags.string({ description: 'How long, such as 30m, 10h or 2d', helpValue: 'DURATION', required: true }),
  };

  async run(): Promise<Rule[]> {
    const { args, flags } = await this.parse(Grant);
    const expiresAt = new Date(Date.now() + durationMs(flags.for)).toISOString();
    const rules = await this.call('grant', { key: args.key, folder: flags.repo, branch: flags.branch, expiresAt });
    this.print(
      ...rules.map((rule) => done(`Allowed ${describeRuleWithEnd(rule)}`)),
      hint(`End it sooner: ${rules.map(({ id }) => `cw policy remove ${id}`).join(' && ')}`),
    );
    return rules;
  }
}
