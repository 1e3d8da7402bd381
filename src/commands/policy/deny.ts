import { RuleCommand } from '../../cli/rules';

export default class PolicyDeny extends RuleCommand {
  static override summary = 'Add a rule that refuses matching commands';
  static override examples = ["cw policy deny '*' --kind ai-harness --class destructive,reveal"];

  protected readonly effect = 'deny';
}
