import { RuleCommand } from '../../cli/rules';

export default class PolicyAsk extends RuleCommand {
  static override summary = 'Add a rule that shows a card for matching commands';
  static override examples = ["cw policy ask gh pr merge --repo 'acme/*'"];

  protected readonly effect = 'ask';
}
