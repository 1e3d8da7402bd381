import { assertKnownVersion } from '../../src/home/files';
import type { Alarm, Canary } from '../../src/protocol/canary';
import type { OpenVault } from '../../src/vault/types';

const NOTE = 'canaries';
const VERSION = 1;

/** A canary, with all that it takes to undo its planting. */
export interface Planted extends Canary {
  value: string;
  /** What was added to the file. */
  added: string;
  createdFile: boolean;
}

export interface CanaryRecords {
  version: number;
  canaries: Planted[];
  alarms: Alarm[];
}

const held = new WeakMap<OpenVault, CanaryRecords>();

export function canaryRecords(vault: OpenVault): CanaryRecords {
  const records = held.get(vault) ?? vault.note<CanaryRecords>(NOTE) ?? { version: VERSION, canaries: [], alarms: [] };
  assertKnownVersion("the vault's list of canaries", records.version, VERSION);
  held.set(vault, records);
  return records;
}

/** Memory changes first, so that a full disk cannot keep an alarm from blocking. */
export function changeCanaryRecords(vault: OpenVault, change: Partial<CanaryRecords>): void {
  held.set(vault, { ...canaryRecords(vault), ...change });
  vault.setNote(NOTE, held.get(vault));
}
