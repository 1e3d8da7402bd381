import type { SlotKind } from '../vault/types';
import type { Method } from './method';

/** A vault has at most one slot of each kind. `status` lists them. */
export interface SlotsApi {
  /** Adds that slot, or replaces it. A new recovery code is returned once. */
  'slots.add': Method<
    { kind: SlotKind; passphrase?: string },
    { slots: SlotKind[]; replaced: boolean; recoveryCode?: string }
  >;
  'slots.remove': Method<{ kind: SlotKind }, { slots: SlotKind[] }>;
}
