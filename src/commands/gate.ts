import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { gateLink } from '../cli/gate-link';
import { CwError } from '../diagnostics/error';

export default class Gate extends CwCommand {
  static override summary = 'Show requests as cards as they come, and answer them';
  static override enableJsonFlag = false;
  static override flags = {
    request: Flags.string({ description: 'Show only this request, and leave once it is settled', helpValue: 'ID' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Gate);
    if (!process.stdin.isTTY || !process.stdout.isTTY) {
      throw new CwError(
        'CW_USAGE',
        '`cw gate` needs a terminal',
        'Without one, use `cw requests` and `cw approve ID`.',
      );
    }
    const { showGate } = await import('../ui/gate');
    await showGate(gateLink(this.paths, flags.request), flags.request !== undefined);
  }
}
