import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { count, done, hint } from '../../cli/format';
import { hasTerminal, promptSecret, secretFromStdin } from '../../cli/input';
import { PASSPHRASE_PROMPT } from '../../cli/open-vault';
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
    if (!flags.stdin && !hasTerminal())
      throw new CwError(
        'CW_USAGE',
        'there is no terminal to ask on',
        'Pipe the passphrase or recovery code to --stdin.',
      );
    const passphrase = await (flags.stdin ? secretFromStdin : promptSecret)(PASSPHRASE_PROMPT);
    const result = await this.call('passkeys.reset', { passphrase });
    this.print(done(`Removed ${count(result.removed, 'passkey')}.`), hint('Add a new one in `cw vault`.'));
    return result;
  }
}
