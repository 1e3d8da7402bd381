import { SLOT_KINDS, type SlotKind } from '../vault/types';
import { dim, table } from './format';

const MEANINGS: Record<SlotKind, string> = {
  keyring: 'the system keyring opens the vault while you are logged in',
  passphrase: 'typed at `cw unlock`',
  recovery: 'the code that was shown once, typed at `cw unlock`',
  systemd: 'a systemd credential opens the vault with nobody present',
};

export function slotLines(slots: SlotKind[]): string[] {
  return table(
    SLOT_KINDS.filter((kind) => slots.includes(kind)).map((kind) => [kind, dim(MEANINGS[kind])]),
    '  ',
  );
}
