import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { done } from '../cli/format';
import { hasTerminal, promptSecret, secretFromStdin } from '../cli/input';
import { isInHarness, PASSPHRASE_PROMPT } from '../cli/open-vault';
import type { CwError } from '../diagnostics/error';
import type { Api } from '../protocol/api';

type Confirmed = Api['me']['result'];

export default class Me extends CwCommand {
  static override summary = 'Make this one shell a terminal until it exits, where its ancestors cannot tell that it is';
  static override flags = {
    stdin: Flags.boolean({ description: 'Read the passphrase or recovery code from standard input' }),
  };

  async run(): Promise<Confirmed> {
    const { flags } = await this.parse(Me);
    const confirmed = flags.stdin
      ? await this.call('me', { passphrase: await secretFromStdin(PASSPHRASE_PROMPT) })
      : await this.confirm();
    this.print(done(`This ${confirmed.shell} (pid ${confirmed.pid}) is a terminal until it exits.`));
    return confirmed;
  }

  /** By the passphrase where there is one. Otherwise by a card, and failing that by the recovery code. */
  private async confirm(): Promise<Confirmed> {
    const byPrompt = async (): Promise<Confirmed> =>
      this.call('me', { passphrase: await promptSecret(PASSPHRASE_PROMPT) });
    if (!hasTerminal()) return this.call('me', {});
    if (!(await isInHarness(this.paths)) && (await this.call('status', {})).slots.includes('passphrase'))
      return byPrompt();
    return this.call('me', {}).catch((error: CwError) => {
      if (error.code === 'CW_NO_GATE' || error.code === 'CW_LOCKED') return byPrompt();
      throw error;
    });
  }
}
