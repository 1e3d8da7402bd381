import { desktopSystem } from '../../src/platform/desktop';
import type { Agent } from '../agent';

/** Loading the bus library must not hold up the card that called for it. */
const DELAY_MS = 250;

/** The tray icon and notifications. `bus` is the session bus that they are on. */
export const presence: { bus?: string; notifies: boolean } = { notifies: false };

/** Joins the person's session bus, at the first card or console. */
export function startPresence(agent: Agent): void {
  const address = desktopSystem.trayAddress(agent.desktop.env);
  if (!address || address === presence.bus) return;
  presence.bus = address;
  const show = async (): Promise<void> => {
    await (await import('../console/tray')).showOnDesktop(agent, address);
    if (presence.bus === address) Object.assign(presence, { bus: undefined, notifies: false });
  };
  setTimeout(() => void show().catch((error: unknown) => console.error(new Date(), error)), DELAY_MS).unref();
}
