import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';

export default class PolicyUnenroll extends CwCommand {
  static override summary = 'Forget a launcher and its levels';
  static override flags = {
    key: Flags.string({ description: 'Forget this launcher instead of yours', helpValue: 'KEY' }),
    account: Flags.string({
      description: 'On Windows: shut this sandbox account out',
      helpValue: 'NAME',
      exclusive: ['key'],
    }),
  };

  async run(): Promise<{ key: string }> {
    const { flags } = await this.parse(PolicyUnenroll);
    if (flags.account !== undefined) {
      const shutOut = await this.call('accounts.unenroll', { account: flags.account });
      this.print(done(`The account ${shutOut.account} can no longer reach the agent.`));
      return shutOut;
    }
    const forgotten = await this.call('policy.unenroll', { key: flags.key });
    this.print(done(`${forgotten.key} is no longer enrolled.`));
    return forgotten;
  }
}
