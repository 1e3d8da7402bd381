import { CwCommand } from '../cli/command';
import { requestsReport } from '../cli/reports';
import type { Card } from '../gate/types';

export default class Requests extends CwCommand {
  static override summary = 'List the requests that wait for an answer, oldest first';

  async run(): Promise<Card[]> {
    await this.parse(Requests);
    const cards = await this.call('requests', {});
    this.print(...requestsReport(cards));
    return cards;
  }
}
