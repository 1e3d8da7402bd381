import { CwCommand } from '../../cli/command';
import { hint } from '../../cli/format';
import { slotLines } from '../../cli/slots';
import { CwError } from '../../diagnostics/error';
import type { SlotKind } from '../../vault/types';

export default class Slots extends CwCommand {
  static override summary = 'List the ways to open the vault';
  static override hiddenAliases = ['slots:list'];

  async run(): Promise<{ slots: SlotKind[] }> {
    await this.parse(Slots);
    const { vault, slots } = await this.call('status', {});
    if (vault === 'damaged') throw new CwError('CW_VAULT_DAMAGED', `${this.paths.vault} is damaged`);
    if (vault === 'absent') this.print('There is no vault yet. `cw unlock` makes one.');
    else this.print('The vault opens with:', ...slotLines(slots), hint('`cw slots add KIND` adds or replaces one.'));
    return { slots };
  }
}
