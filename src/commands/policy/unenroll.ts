import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';

export default class PolicyUnenroll extends CwCommand {
  static override summary = 'Forget a launcher and its levels';
  static override flags = {
    key: Flags.string({ description: 'Forget this launcher instead of yours', helpValue: 'KEY' }),
  };

  async run(): Promise<{ key: string }> {
    const { flags } = await this.parse(PolicyUnenroll);
    const forgotten = await this.call('policy.unenroll', { key: flags.key });
    this.print(done(`${forgotten.key} is no longer enrolled.`));
    return forgotten;
  }
}
