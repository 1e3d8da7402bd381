import { CwCommand, word } from '../../cli/command';
import { done } from '../../cli/format';
import { offerUnlock } from '../../cli/open-vault';
import { slotLines } from '../../cli/slots';
import { SLOT_KINDS, type SlotKind } from '../../vault/types';

export default class SlotsRemove extends CwCommand {
  static override summary = 'Take away one way to open the vault';
  static override args = { kind: word('The kind of slot', SLOT_KINDS) };

  async run(): Promise<{ slots: SlotKind[] }> {
    const kind = (await this.parse(SlotsRemove)).args.kind as SlotKind;
    await offerUnlock(this.paths);
    const result = await this.call('slots.remove', { kind });
    this.print(done(`Removed the ${kind} slot. The vault opens with:`), ...slotLines(result.slots));
    return result;
  }
}
