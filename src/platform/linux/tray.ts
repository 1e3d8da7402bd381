import { ICON_SIZE, trayIcon } from '../../console/tray-icon';
import type { MenuItem, TrayState } from '../desktop-types';
import { type Bus, type InterfaceDescription, serviceNamed } from './bus';

const WATCHER = serviceNamed('org.kde.StatusNotifierWatcher', '/StatusNotifierWatcher');
const ITEM_PATH = '/StatusNotifierItem';
const MENU_PATH = '/MenuBar';

const ITEM: InterfaceDescription = {
  name: 'org.kde.StatusNotifierItem',
  methods: { Activate: ['ii', ''] },
  properties: {
    Category: 's',
    Id: 's',
    Title: 's',
    Status: 's',
    IconName: 's',
    IconPixmap: 'a(iiay)',
    AttentionIconPixmap: 'a(iiay)',
    ToolTip: '(sa(iiay)ss)',
    ItemIsMenu: 'b',
    Menu: 'o',
  },
};

const MENU: InterfaceDescription = {
  name: 'com.canonical.dbusmenu',
  methods: {
    GetLayout: ['iias', 'u(ia{sv}av)'],
    GetGroupProperties: ['aias', 'a(ia{sv})'],
    Event: ['isvu', ''],
    EventGroup: ['a(isvu)', 'ai'],
    AboutToShow: ['i', 'b'],
  },
  properties: { Version: 'u', Status: 's', TextDirection: 's' },
};

/** A StatusNotifierItem with its menu. It appears whenever the desktop has a tray. */
export class Tray {
  private readonly item = { Category: 'ApplicationStatus', Id: 'cmdwarden', IconName: '', ItemIsMenu: false };
  private entries: (MenuItem & { id: number })[] = [];
  private lastId = 0;
  private revision = 0;
  private shown = '';

  constructor(
    private readonly bus: Bus,
    state: TrayState,
    onClick: () => void,
  ) {
    Object.assign(this.item, { Menu: MENU_PATH, Activate: () => void onClick() });
    this.update(state);
    bus.client.exportInterface(this.item, ITEM_PATH, ITEM);
    bus.client.exportInterface(this.menu(), MENU_PATH, MENU);
    const name = `org.kde.StatusNotifierItem-${process.pid}-1`;
    const register = (): void =>
      void bus
        .own(name)
        .then(() => bus.call(WATCHER, 'RegisterStatusNotifierItem', 's', [name]))
        .catch(() => undefined);
    bus.onAppearing(WATCHER, register);
    register();
  }

  update(state: TrayState): void {
    const { count, status, menu } = state;
    if (this.shown === (this.shown = JSON.stringify(state))) return;
    const icon = [[ICON_SIZE, ICON_SIZE, trayIcon(count)]];
    const Status = count > 0 ? 'NeedsAttention' : 'Active';
    const Title = count > 0 ? `CmdWarden (${count})` : 'CmdWarden';
    const ToolTip = ['', [], 'CmdWarden', status];
    Object.assign(this.item, { Title, Status, ToolTip, IconPixmap: icon, AttentionIconPixmap: icon });
    const idOf = (key: string): number => this.entries.find((entry) => entry.key === key)?.id ?? ++this.lastId;
    this.entries = menu.map((entry) => ({ ...entry, id: idOf(entry.key) }));
    const { client } = this.bus;
    for (const signal of ['NewIcon', 'NewAttentionIcon', 'NewTitle', 'NewToolTip'])
      client.sendSignal(ITEM_PATH, ITEM.name, signal);
    client.sendSignal(ITEM_PATH, ITEM.name, 'NewStatus', 's', [Status]);
    client.sendSignal(MENU_PATH, MENU.name, 'LayoutUpdated', 'ui', [++this.revision, 0]);
  }

  private menu(): object {
    // A single underscore would mark the next letter as the item's shortcut.
    const propertiesOf = ({ label }: MenuItem): unknown[] => [['label', ['s', label.replaceAll('_', '__')]]];
    const children = (): unknown[] => this.entries.map((entry) => ['(ia{sv}av)', [entry.id, propertiesOf(entry), []]]);
    const handle = (id: number, event: string): void => {
      if (event === 'clicked') this.entries.find((entry) => entry.id === id)?.click();
    };
    return {
      Version: 3,
      Status: 'normal',
      TextDirection: 'ltr',
      GetLayout: (parent: number) => [
        this.revision,
        parent === 0 ? [0, [['children-display', ['s', 'submenu']]], children()] : [parent, [], []],
      ],
      GetGroupProperties: (ids: number[]) =>
        this.entries
          .filter(({ id }) => ids.length === 0 || ids.includes(id))
          .map((entry) => [entry.id, propertiesOf(entry)]),
      Event: handle,
      EventGroup: (events: [number, string][]) => (events.forEach(([id, event]) => handle(id, event)), []),
      AboutToShow: () => false,
    };
  }
}
