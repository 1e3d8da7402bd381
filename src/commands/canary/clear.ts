import { Args } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';
import type { Alarm } from '../../protocol/canary';

export default class CanaryClear extends CwCommand {
  static override summary = 'Clear the alarm, so that a launcher that used a canary works again';
  static override args = { key: Args.string({ description: 'The launcher; all unless given', ignoreStdin: true }) };

  async run(): Promise<Alarm[]> {
    const { args } = await this.parse(CanaryClear);
    const cleared = await this.call('canary.clear', { key: args.key });
    if (cleared.length === 0) this.print('No launcher is blocked.');
    for (const { launcher } of cleared) this.print(done(`${launcher} is no longer blocked.`));
    return cleared;
  }
}
