import { CwCommand } from '../cli/command';
import { whoamiReport } from '../cli/reports';
import type { Whoami as Identity } from '../protocol/api';

export default class Whoami extends CwCommand {
  static override summary = 'Show which launcher CmdWarden takes you for, and why';

  async run(): Promise<Identity> {
    await this.parse(Whoami);
    const identity = await this.call('whoami', {});
    this.print(...whoamiReport(identity));
    return identity;
  }
}
