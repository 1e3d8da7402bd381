import { Flags } from '@oclif/core';
import { CwCommand, word } from '../../cli/command';
import { done, hint } from '../../cli/format';
import { offerUnlock, readPassphrase, recoveryLines } from '../../cli/open-vault';
import type { Api } from '../../protocol/api';
import { SLOT_KINDS, type SlotKind } from '../../vault/types';

export default class SlotsAdd extends CwCommand {
  static override summary = 'Add a way to open the vault, or replace it: a new passphrase or recovery code';
  static override args = { kind: word('The kind of slot', SLOT_KINDS) };
  static override flags = { stdin: Flags.boolean({ description: 'Read the new passphrase from standard input' }) };

  async run(): Promise<Api['slots.add']['result']> {
    const { args, flags } = await this.parse(SlotsAdd);
    const kind = args.kind as SlotKind;
    await offerUnlock(this.paths);
    const passphrase =
      kind === 'passphrase' ? await readPassphrase('New passphrase:', { stdin: flags.stdin, isNew: true }) : undefined;
    const result = await this.call('slots.add', { kind, passphrase });
    this.print(
      done(result.replaced ? `Replaced the ${kind} slot. The old one no longer works.` : `Added the ${kind} slot.`),
      ...(result.recoveryCode ? recoveryLines(result.recoveryCode) : []),
      ...(kind === 'systemd' ? [hint('The vault now opens with nobody present, for any program of this user.')] : []),
    );
    return result;
  }
}
