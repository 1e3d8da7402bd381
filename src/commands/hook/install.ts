import { Flags } from '@oclif/core';
import type { InstallReport } from '../../harnesses/install';
import { HARNESS_NAMES, InstallCommand } from '../../harnesses/install-command';

export default class HookInstall extends InstallCommand {
  static override summary = 'Give a harness the hook that stops refused commands early and masks secrets';
  static override examples = ['cw hook install claude codex'];
  static override strict = false;
  static override args = HARNESS_NAMES;
  static override flags = {
    sandbox: Flags.boolean({ summary: "Also let gated commands out of the harness's sandbox" }),
  };

  async run(): Promise<InstallReport> {
    const { argv, flags } = await this.parse(HookInstall);
    const { installHooks } = await import('../../harnesses/install');
    return this.show(installHooks(this.context, argv as string[], flags.sandbox), 'uninstall');
  }
}
