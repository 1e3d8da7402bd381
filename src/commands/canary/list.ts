import { CwCommand } from '../../cli/command';
import { type Cell, dim, hint, localTime, table } from '../../cli/format';
import { tilde } from '../../common/user-files';
import type { CanaryApi } from '../../protocol/canary';

export default class CanaryList extends CwCommand {
  static override summary = 'Show the planted canaries, and the launchers that are blocked for using one';

  async run(): Promise<CanaryApi['canary.list']['result']> {
    await this.parse(CanaryList);
    const { canaries, alarms } = await this.call('canary.list', {});
    const planted = canaries.map(({ id, name, file, plantedAt }) => [
      id,
      name,
      tilde(file, process.env),
      localTime(plantedAt),
    ]);
    const blocked = alarms.map(({ launcher, canary, use, time }): Cell[] => [
      { text: launcher, style: 'red' },
      canary,
      use,
      localTime(time),
    ]);
    if (planted.length === 0) this.print('No canary is planted.', hint('Plant one: cw canary'));
    else this.print(...table([['CANARY', 'NAME', 'FILE', 'PLANTED'].map(dim), ...planted]));
    if (blocked.length > 0) {
      const rows = table([['BLOCKED', 'CANARY', 'USED IN', 'SINCE'].map(dim), ...blocked]);
      this.print('', ...rows, hint('See what it did with `cw audit`. Lift the block with `cw canary clear`.'));
    } else if (planted.length > 0) this.print('', 'No launcher is blocked.');
    return { canaries, alarms };
  }
}
