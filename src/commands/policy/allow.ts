import { RuleCommand } from '../../cli/rules';

export default class PolicyAllow extends RuleCommand {
  static override summary = 'Add a rule that lets matching commands run without a card';
  static override examples = ["cw policy allow git push --kind ai-harness --branch 'feature/*' --for 2h"];

  protected readonly effect = 'allow';
}
