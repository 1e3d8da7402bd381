import { CwCommand } from '../../cli/command';
import { done, hint } from '../../cli/format';

export default class ProxyStop extends CwCommand {
  static override summary = 'Close the placeholder proxy until the next `cw proxy env`';

  async run(): Promise<{ wasOn: boolean }> {
    await this.parse(ProxyStop);
    const result = await this.call('proxy.stop', {});
    if (!result.wasOn) this.print('The proxy is not on.');
    else
      this.print(
        done('The proxy is closed.'),
        hint('A shell that has its settings reaches no network. Open a new one.'),
      );
    return result;
  }
}
