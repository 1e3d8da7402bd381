import { attempt } from '../../diagnostics/error';
import type { TrayState, TraySurface } from '../desktop-types';
import { Bus } from './bus';
import { sessionBus } from './keyring';
import { Notification } from './notifications';
import { Tray } from './tray';

export function openTray(address: string, state: TrayState, onClick: () => void): TraySurface {
  const bus = new Bus(address);
  const tray = new Tray(bus, state, onClick);
  const notification = new Notification(bus, onClick);
  return {
    update: (next) => tray.update(next),
    notify: (summary, body) => void notification.show(summary, body),
    withdrawNotification: () => void notification.close(),
    canNotify: notification.capabilities().then((found) => found !== undefined),
    close: () => bus.close(),
    closed: bus.closed,
  };
}

export async function tell(summary: string, body: string): Promise<void> {
  const bus = attempt(() => new Bus(sessionBus(process.env) ?? ''));
  if (!bus) return;
  await Promise.race([new Notification(bus, () => undefined).show(summary, body), bus.closed]);
  bus.close();
}
