import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { count, done, hint } from '../../cli/format';
import { PASSPHRASE_PROMPT, readPassphrase } from '../../cli/open-vault';
import { CwError } from '../../diagnostics/error';

export default class Reset extends CwCommand {
  static override summary = 'Remove every passkey, with the passphrase or recovery code, after losing one';
  static override flags = {
    stdin: Flags.boolean({ description: 'Read the passphrase or recovery code from standard input' }),
  };

  async run(): Promise<{ removed: number }> {
    const { flags } = await this.parse(Reset);
    // A harness must not be able to show the person a prompt for their passphrase.
    if ((await this.call('whoami', {})).kind !== 'terminal')
      throw new CwError('CW_POLICY', 'only the person, in an enrolled terminal, can reset the passkeys');
    const passphrase = await readPassphrase(PASSPHRASE_PROMPT, { stdin: flags.stdin, isNew: false });
    const result = await this.call('passkeys.reset', { passphrase });
    this.print(done(`Removed ${count(result.removed, 'passkey')}.`), hint('Add a new one in `cw vault`.'));
    return result;
  }
}
