import { CwCommand } from '../../cli/command';
import { policyReport } from '../../cli/reports';
import type { Api } from '../../protocol/api';

export default class PolicyList extends CwCommand {
  static override summary = 'Show the enrolled launchers, their levels, the rules and the hardened tools';

  async run(): Promise<Api['policy.list']['result']> {
    await this.parse(PolicyList);
    const policy = await this.call('policy.list', {});
    this.print(...policyReport(policy));
    return policy;
  }
}
