import { attempt } from '../diagnostics/error';
import type { OpenVault } from '../vault/types';
import type { KnownHost } from './known-hosts';

/** How the person uses ssh. A harness can edit `known_hosts` and the config, so this sealed copy is what counts. */
export interface Habits {
  version: 1;
  hosts: KnownHost[];
  /** The sockets that `IdentityAgent` named at harden. */
  configuredAgents: string[];
  /** The agent of the person's latest terminal. */
  agent?: string;
  preloads?: string;
}

const NOTE = 'ssh';

export function habitsIn(vault: OpenVault | undefined): Habits {
  return vault?.note<Habits>(NOTE) ?? { version: 1, hosts: [], configuredAgents: [] };
}

export function learn(vault: OpenVault, changes: Partial<Habits>): void {
  const known = habitsIn(vault);
  const habits = { ...known, ...changes };
  // A full disk need not stop the connection.
  if (JSON.stringify(habits) !== JSON.stringify(known)) attempt(() => vault.setNote(NOTE, habits));
}

export function forgetHabits(vault: OpenVault): void {
  if (vault.note(NOTE)) vault.setNote(NOTE, undefined);
}
