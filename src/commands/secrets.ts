import { CwCommand } from '../cli/command';
import { secretsReport } from '../cli/secrets';
import type { ListedSecret } from '../secrets/types';

export default class Secrets extends CwCommand {
  static override summary = 'List the secrets with their hosts and last use, never their values';

  async run(): Promise<ListedSecret[]> {
    await this.parse(Secrets);
    const secrets = await this.call('secrets.list', {});
    this.print(secretsReport(secrets).join('\n'));
    return secrets;
  }
}
