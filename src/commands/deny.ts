import { CwCommand, word } from '../cli/command';
import { done } from '../cli/format';
import { describeAnswer } from '../gate/describe';
import type { Card } from '../gate/types';

export default class Deny extends CwCommand {
  static override summary = 'Deny a request';
  static override args = { id: word('The request, as `cw requests` lists it') };

  async run(): Promise<Card> {
    const { args } = await this.parse(Deny);
    const answer = { choice: 'deny' } as const;
    const card = await this.call('answer', { id: args.id, answer });
    this.print(done(describeAnswer(card, answer)));
    return card;
  }
}
