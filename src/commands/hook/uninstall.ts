import type { InstallReport } from '../../harnesses/install';
import { HARNESS_NAMES, InstallCommand } from '../../harnesses/install-command';

export default class HookUninstall extends InstallCommand {
  static override summary = "Take CmdWarden's hook and sandbox setting out of a harness";
  static override examples = ['cw hook uninstall claude'];
  static override strict = false;
  static override args = HARNESS_NAMES;

  async run(): Promise<InstallReport> {
    const { argv } = await this.parse(HookUninstall);
    const { uninstallHooks } = await import('../../harnesses/install');
    return this.show(uninstallHooks(this.context, argv as string[]), 'install');
  }
}
