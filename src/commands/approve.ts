import { Flags } from '@oclif/core';
import { CwCommand, word } from '../cli/command';
import { done, hint } from '../cli/format';
import { describeAnswer } from '../gate/describe';
import type { Answer, Card } from '../gate/types';

export default class Approve extends CwCommand {
  static override summary = 'Approve a request: once, for the session, or always';
  static override args = { id: word('The request, as `cw requests` lists it') };
  static override flags = {
    session: Flags.boolean({ description: 'Allow the like until the launcher exits or is idle for 60 minutes' }),
    for: Flags.option({ description: 'Allow the like for this long', options: ['10m', '1h'] as const })(),
    always: Flags.boolean({ description: 'Save a rule that allows the like', exclusive: ['session', 'for'] }),
  };

  async run(): Promise<Card> {
    const { args, flags } = await this.parse(Approve);
    const answer: Answer =
      flags.session || flags.for
        ? { choice: 'session', length: flags.for ?? 'idle' }
        : { choice: flags.always ? 'always' : 'once' };
    const card = await this.call('answer', { id: args.id, answer });
    this.print(done(describeAnswer(card, answer)));
    if (card.state === 'approvable')
      this.print(hint('The command has given up waiting. It passes when it is run again.'));
    return card;
  }
}
