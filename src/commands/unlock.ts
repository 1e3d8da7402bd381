import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { done } from '../cli/format';
import { secretFromStdin } from '../cli/input';
import { creationLines, type Opened, openVault, PASSPHRASE_PROMPT } from '../cli/open-vault';

export default class Unlock extends CwCommand {
  static override summary = 'Open the vault, or create it in a new home';
  static override flags = {
    stdin: Flags.boolean({ description: 'Read the passphrase or recovery code from standard input' }),
  };

  async run(): Promise<Opened> {
    const { flags } = await this.parse(Unlock);
    const opened = flags.stdin
      ? await this.call('unlock', { passphrase: await secretFromStdin(PASSPHRASE_PROMPT) })
      : await openVault(this.paths);
    this.print(...(opened.created ? creationLines(opened) : [done('The vault is unlocked.')]));
    return opened;
  }
}
