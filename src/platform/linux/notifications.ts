import { createQueue } from '../../common/queue';
import { type Bus, serviceNamed } from './bus';

const SERVICE = serviceNamed('org.freedesktop.Notifications');
const NEVER_EXPIRES = 0;

function escapeMarkup(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** One desktop notification, which each new text replaces. */
export class Notification {
  private id = 0;
  private readonly inTurn = createQueue();

  constructor(
    private readonly bus: Bus,
    onClick: () => void,
  ) {
    bus.onSignal(SERVICE, 'ActionInvoked', ([id]) => void (id === this.id && onClick()));
  }

  /** Undefined when the desktop has no notifications. */
  capabilities(): Promise<string[] | undefined> {
    return (this.bus.call(SERVICE, 'GetCapabilities') as Promise<string[]>).catch(() => undefined);
  }

  show(summary: string, body: string): Promise<unknown> {
    return this.inTurn(async () => {
      const text = (await this.capabilities())?.includes('body-markup') ? escapeMarkup(body) : body;
      const fields = ['CmdWarden', this.id, 'security-high', summary, text, ['default', 'Open'], [], NEVER_EXPIRES];
      this.id = Number(await this.bus.call(SERVICE, 'Notify', 'susssasa{sv}i', fields));
    }).catch(() => undefined);
  }

  close(): Promise<unknown> {
    return this.inTurn(async () => {
      const { id } = this;
      this.id = 0;
      if (id) await this.bus.call(SERVICE, 'CloseNotification', 'u', [id]);
    }).catch(() => undefined);
  }
}
