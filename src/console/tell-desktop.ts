import { attempt } from '../diagnostics/error';
import { Bus } from '../platform/linux/bus';
import { sessionBus } from '../platform/linux/keyring';
import { Notification } from '../platform/linux/notifications';

/** Shows one notification, where the desktop has them. */
export async function tellDesktop(summary: string, body: string): Promise<void> {
  const bus = attempt(() => new Bus(sessionBus(process.env) ?? ''));
  if (!bus) return;
  await Promise.race([new Notification(bus, () => undefined).show(summary, body), bus.closed]);
  bus.close();
}
