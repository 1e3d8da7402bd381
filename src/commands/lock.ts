import { CwCommand } from '../cli/command';
import { done } from '../cli/format';

export default class Lock extends CwCommand {
  static override summary = 'Close the vault until a person unlocks it';

  async run(): Promise<{ locked: true }> {
    await this.parse(Lock);
    await this.call('lock', {});
    this.print(done('The vault is locked. Local commands still work; `cw unlock` opens it.'));
    return { locked: true };
  }
}
