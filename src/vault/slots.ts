import { randomBytes, scrypt } from 'node:crypto';
import { customAlphabet } from 'nanoid';
import { attempt, CwError } from '../diagnostics/error';
import { platform } from '../platform';
import type { Keyring } from '../platform/types';
import { KEY_BYTES, seal, unseal } from './seal';

/** The vault's data key, wrapped under something that the person has. */
export type Slot =
  | { kind: 'keyring'; account: string; wrapped: string }
  | { kind: 'systemd'; credential: string; wrapped: string }
  | { kind: 'passphrase' | 'recovery'; salt: string; cost: Cost; wrapped: string };

type SystemSlot = Extract<Slot, { kind: 'keyring' | 'systemd' }>;
type Cost = { N: number; r: number; p: number };

const KEYRING_SERVICE = 'CmdWarden';
/** One of OWASP's equivalent scrypt settings, chosen for its 32 MB. A recovery code is random, so it needs no work. */
const COSTS = { passphrase: { N: 2 ** 15, r: 8, p: 3 }, recovery: { N: 16, r: 8, p: 1 } };
const randomCode = customAlphabet('0123456789ABCDEFGHJKMNPQRSTVWXYZ');

export function newRecoveryCode(): string {
  return Array.from({ length: 7 }, () => randomCode(4)).join('-');
}

function deriveKey(kind: keyof typeof COSTS, secret: string, salt: string, cost: Cost): Promise<Buffer> {
  // A code is read back as people copy it: in any case, with or without dashes, O for 0 and I or L for 1.
  const text =
    kind === 'recovery'
      ? secret.toUpperCase().replace(/[\s-]/g, '').replace(/O/g, '0').replace(/[IL]/g, '1')
      : secret.normalize('NFKC');
  return new Promise((resolve, reject) => {
    scrypt(text, salt, KEY_BYTES, { ...cost, maxmem: 2 ** 28 }, (error, key) => (error ? reject(error) : resolve(key)));
  });
}

export async function secretSlot(kind: keyof typeof COSTS, secret: string, dataKey: Buffer): Promise<Slot> {
  const salt = randomBytes(16).toString('base64');
  return {
    kind,
    salt,
    cost: COSTS[kind],
    wrapped: seal(await deriveKey(kind, secret, salt, COSTS[kind]), kind, dataKey),
  };
}

export async function keyringSlot(keyring: Keyring, dataKey: Buffer): Promise<Slot> {
  const account = `vault-${randomCode(12)}`;
  const wrappingKey = randomBytes(KEY_BYTES);
  await keyring.set(KEYRING_SERVICE, account, wrappingKey.toString('base64'));
  const slot: Slot = { kind: 'keyring', account, wrapped: seal(wrappingKey, 'keyring', dataKey) };
  await keyFromSystem([slot], keyring);
  return slot;
}

export async function systemdSlot(dataKey: Buffer): Promise<Slot> {
  const wrappingKey = randomBytes(KEY_BYTES);
  const credential = await platform.machineSeal.seal(wrappingKey.toString('base64'));
  const slot: Slot = { kind: 'systemd', credential, wrapped: seal(wrappingKey, 'systemd', dataKey) };
  keyFromStore(slot, await platform.machineSeal.open(credential));
  return slot;
}

/** Removes what a slot keeps outside the vault's file. */
export async function discardSlot(slot: Slot, keyring: Keyring): Promise<void> {
  if (slot.kind === 'keyring') await keyring.delete(KEYRING_SERVICE, slot.account);
}

export function opensByItself(slot: Slot): slot is SystemSlot {
  return slot.kind === 'keyring' || slot.kind === 'systemd';
}

export function wrongSecret(): CwError {
  return new CwError('CW_PASSPHRASE', 'that is neither the passphrase nor the recovery code of this vault');
}

function unwrap({ kind, wrapped }: Slot, wrappingKey: Buffer): Buffer | undefined {
  const key = attempt(() => unseal(wrappingKey, kind, wrapped));
  return key?.length === KEY_BYTES ? key : undefined;
}

/** `secret` is the passphrase or the recovery code. */
export async function keyFromSecret(slots: Slot[], secret: string): Promise<Buffer> {
  for (const slot of slots) {
    if (slot.kind !== 'passphrase' && slot.kind !== 'recovery') continue;
    const key = unwrap(slot, await deriveKey(slot.kind, secret, slot.salt, slot.cost));
    if (key) return key;
  }
  throw wrongSecret();
}

function keyFromStore(slot: SystemSlot, stored: string | undefined): Buffer {
  const key = unwrap(slot, Buffer.from(stored ?? '', 'base64'));
  const store = slot.kind === 'keyring' ? 'the system keyring' : 'the systemd credential';
  if (!key) throw new CwError('CW_KEYRING', `${store} does not hold this vault's key`);
  return key;
}

/** From the first slot that opens with nobody typing. systemd goes first, since a keyring may wait on a prompt. */
export async function keyFromSystem(slots: Slot[], keyring: Keyring): Promise<Buffer> {
  let failure: unknown = new CwError(
    'CW_KEYRING',
    'this vault opens with its passphrase',
    'Run `cw unlock` and type it.',
  );
  for (const slot of slots.filter(opensByItself).sort((a, b) => b.kind.localeCompare(a.kind))) {
    try {
      const stored =
        slot.kind === 'keyring'
          ? keyring.get(KEYRING_SERVICE, slot.account)
          : platform.machineSeal.open(slot.credential);
      return keyFromStore(slot, await stored);
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
