import { thisBuild } from '../cli/build';
import { CwCommand, word } from '../cli/command';
import { openVault } from '../cli/open-vault';
import { hardenReport } from '../cli/reports';
import { commandLine } from '../diagnostics/printable';
import type { HardenReport } from '../harden/types';

export default class Unharden extends CwCommand {
  static override summary = 'Give tools their logins back, and remove their shims';
  static override examples = ['cw unharden gh git'];
  static override strict = false;
  static override args = { tool: word('The tools to restore') };

  async run(): Promise<HardenReport> {
    const { argv } = await this.parse(Unharden);
    const tools = [...new Set(argv as string[])];
    const { vault } = await this.call('status', {});
    if (vault === 'locked') await openVault(this.paths);
    const report = await this.call('unharden', { tools, build: thisBuild() });
    this.print(...hardenReport(report, commandLine(['cw', 'harden', ...tools])));
    return report;
  }
}
