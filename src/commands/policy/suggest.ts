import { CwCommand } from '../../cli/command';
import { hint } from '../../cli/format';
import { commandLine, printable } from '../../diagnostics/printable';
import { describeRule, ruleArguments } from '../../policy/describe-rule';
import type { Suggestion } from '../../policy/suggest';

export default class PolicySuggest extends CwCommand {
  static override summary = 'Propose rules for what you keep approving';

  async run(): Promise<(Suggestion & { command: string })[]> {
    await this.parse(PolicySuggest);
    const suggestions = (await this.call('policy.suggest', {})).map((suggestion) => ({
      ...suggestion,
      command: commandLine(['cw', 'policy', ...ruleArguments(suggestion.rule)]),
    }));
    const lines = suggestions.flatMap(({ rule, approvals, command }) => [
      printable(`You approved ${describeRule(rule)} ${approvals} times. To stop being asked:`),
      `  ${command}`,
    ]);
    this.print(
      ...(lines.length > 0
        ? lines
        : [hint('Nothing to suggest. A rule is proposed after three approvals and no denial in 30 days.')]),
    );
    return suggestions;
  }
}
