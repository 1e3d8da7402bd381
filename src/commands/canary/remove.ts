import { Args } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';
import { tilde } from '../../common/user-files';
import type { Canary } from '../../protocol/canary';

export default class CanaryRemove extends CwCommand {
  static override summary = 'Take a canary out of its file';
  static override args = { id: Args.string({ description: 'The canary; all unless given', ignoreStdin: true }) };

  async run(): Promise<Canary[]> {
    const { args } = await this.parse(CanaryRemove);
    const removed = await this.call('canary.remove', { id: args.id });
    if (removed.length === 0) this.print('No canary is planted.');
    for (const { name, file } of removed) this.print(done(`Took ${name} out of ${tilde(file, process.env)}.`));
    return removed;
  }
}
