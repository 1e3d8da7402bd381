import { CwError } from '../../src/diagnostics/error';
import type { SlotsApi } from '../../src/protocol/slots';
import {
  discardSlot,
  keyringSlot,
  newRecoveryCode,
  opensByItself,
  secretSlot,
  type Slot,
  systemdSlot,
} from '../../src/vault/slots';
import { SLOT_KINDS, type SlotKind } from '../../src/vault/types';
import type { Call, Topic } from '../call';
import { oneOf, shape, text } from './checks';
import { assertPassphrase, permitKeyHandling } from './vault';

const ACTION = 'change what opens the vault';

async function makeSlot({ agent, env }: Call, kind: SlotKind, secret: string): Promise<Slot> {
  // A copy, since `cw lock` wipes the key and may come while the slot is made.
  const key = Buffer.from(agent.store.vault.key);
  try {
    if (kind === 'systemd') return await systemdSlot(key);
    if (kind !== 'keyring') return await secretSlot(kind, secret, key);
    const slot = await keyringSlot(agent.desktop.keyringFor(env), key);
    await agent.desktop.rememberSessionBus(env);
    return slot;
  } finally {
    key.fill(0);
  }
}

/** Puts `slot`, or nothing, in the place of that kind. Returns whether there was one. */
async function replaceSlot({ agent, env }: Call, kind: SlotKind, slot?: Slot): Promise<boolean> {
  const { vault } = agent.store;
  const old = vault.slots.find((each) => each.kind === kind);
  vault.setSlots([...vault.slots.filter((each) => each !== old), ...(slot ? [slot] : [])]);
  // The slot is gone from the file, so an entry that stays in an unreachable keyring opens nothing.
  if (old) await discardSlot(old, agent.desktop.keyringFor(env)).catch(() => undefined);
  return old !== undefined;
}

function assertRemovable(slots: Slot[], kind: SlotKind): void {
  const others = slots.filter((slot) => slot.kind !== kind);
  if (others.length === slots.length) throw new CwError('CW_USAGE', `the vault has no ${kind} slot`, 'See `cw slots`.');
  if (others.every(opensByItself)) {
    const fix = `Run \`cw slots add ${kind === 'recovery' ? 'passphrase' : 'recovery'}\` first.`;
    throw new CwError('CW_USAGE', 'the vault must keep a passphrase or a recovery code, or it could be lost', fix);
  }
}

function kindsOf({ agent }: Call): SlotKind[] {
  return agent.store.slots.map(({ kind }) => kind);
}

export const topic: Topic<keyof SlotsApi> = {
  checks: {
    'slots.add': shape({ kind: oneOf(SLOT_KINDS) }, { passphrase: text }),
    'slots.remove': shape({ kind: oneOf(SLOT_KINDS) }),
  },
  methods: {
    async 'slots.add'(call, { kind, passphrase = '' }) {
      if (kind === 'passphrase') assertPassphrase(passphrase);
      await permitKeyHandling(call, ['slots', 'add', kind], 'makes a new key to everything in the vault', ACTION);
      const recoveryCode = kind === 'recovery' ? newRecoveryCode() : undefined;
      const replaced = await replaceSlot(call, kind, await makeSlot(call, kind, recoveryCode ?? passphrase));
      return { slots: kindsOf(call), replaced, recoveryCode };
    },

    async 'slots.remove'(call, { kind }) {
      const { store } = call.agent;
      assertRemovable(store.vault.slots, kind);
      await permitKeyHandling(call, ['slots', 'remove', kind], 'takes away one way to open the vault', ACTION);
      // Another slot may have gone while the card waited.
      assertRemovable(store.vault.slots, kind);
      await replaceSlot(call, kind);
      return { slots: kindsOf(call) };
    },
  },
};
