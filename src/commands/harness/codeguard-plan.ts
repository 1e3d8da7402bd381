import { CwCommand, word } from '../../cli/command';
import { hint } from '../../cli/format';
import { codeGuardPlan, type CodeGuardPlan } from '../../harnesses/codeguard';
import { profileNamed } from '../../harnesses/lookup';

export default class CodeGuard extends CwCommand {
  static override summary = "Say how to give a harness Project CodeGuard's secure-coding rules";
  static override examples = ['cw harness codeguard-plan cursor'];
  static override args = { harness: word('A name from `cw harness list`') };

  async run(): Promise<CodeGuardPlan> {
    const profile = profileNamed((await this.parse(CodeGuard)).args.harness);
    const plan = codeGuardPlan(profile);
    this.print(
      plan.route
        ? `Project CodeGuard for ${profile.name}:`
        : `Project CodeGuard has no known route for ${profile.name}.`,
      ...plan.steps.map((step, index) => `  ${index + 1}. ${step}`),
      '',
      `Releases: ${plan.source} (${plan.license})`,
      hint('Nothing was downloaded or changed.'),
    );
    return plan;
  }
}
