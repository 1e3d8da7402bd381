import { CwCommand } from '../../cli/command';
import { dim, table } from '../../cli/format';
import type { PackSummary } from '../../protocol/pack';

export default class PackList extends CwCommand {
  static override summary = 'List the built-in packs and your own';
  static override examples = ['cw pack list'];

  async run(): Promise<PackSummary[]> {
    await this.parse(PackList);
    const packs = await this.call('pack.list', {});
    const rows = packs.map(({ tool, builtIn, hardened, hosts }) => [
      tool,
      builtIn ? dim('built in') : 'yours',
      hardened ? 'hardened' : dim('not hardened'),
      hosts.join(', '),
    ]);
    this.print(...table(rows));
    return packs;
  }
}
