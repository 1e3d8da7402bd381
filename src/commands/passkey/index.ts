import { CwCommand } from '../../cli/command';
import { dim, hint, localTime, table } from '../../cli/format';
import type { PasskeyList } from '../../protocol/passkeys';

export default class Passkey extends CwCommand {
  static override summary = 'List the passkeys that approve destructive commands and changes to policy';

  async run(): Promise<PasskeyList> {
    await this.parse(Passkey);
    const list = await this.call('passkeys.list', {});
    const rows = list.passkeys.map(({ name, addedAt }) => [name, localTime(addedAt)]);
    if (rows.length === 0) this.print('No passkey is registered.', hint('Add one in `cw vault`, under Secret Gates.'));
    else {
      const scope = list.strict ? 'Strict: every approval needs one.' : 'Strict mode is off.';
      this.print(...table([['NAME', 'ADDED'].map(dim), ...rows]), '', scope, hint('Lost it? Run `cw passkey reset`.'));
    }
    return list;
  }
}
