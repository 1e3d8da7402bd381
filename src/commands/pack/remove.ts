import { CwCommand, word } from '../../cli/command';
import { done } from '../../cli/format';

export default class PackRemove extends CwCommand {
  static override summary = 'Forget a pack that you added';
  static override examples = ['cw pack remove glab'];
  static override args = { tool: word('Its tool, which must not be hardened') };

  async run(): Promise<{ tool: string }> {
    const removed = await this.call('pack.remove', { tool: (await this.parse(PackRemove)).args.tool });
    this.print(done(`Removed the pack for ${removed.tool}.`));
    return removed;
  }
}
