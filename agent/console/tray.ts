import { attempt } from '../../src/diagnostics/error';
import { printable } from '../../src/diagnostics/printable';
import { cardTitle, shortCommand, shorten } from '../../src/gate/describe';
import { desktopSystem } from '../../src/platform/desktop';
import type { MenuItem, TrayState } from '../../src/platform/desktop-types';
import type { Agent } from '../agent';
import { presence } from '../gate/presence';

/** Cards and grants also expire by themselves. */
const POLL_MS = 5000;
const LABEL_LENGTH = 80;

/** Any program on the bus can click, so a click only takes away, or opens a window on the person's display. */
function openQueue(agent: Agent): void {
  import('./console').then(({ consoleOf }) => consoleOf(agent).show()).catch(console.error);
}

function revoke(agent: Agent, id?: string): void {
  if (agent.gate.grants.revoke((grant) => grant.id === (id ?? grant.id)) === 0) return;
  const args = ['policy', 'sessions', ...(id ? ['--revoke', id] : ['--revoke-all'])];
  const source = { launcher: 'system:cmdwarden-tray', kind: null, chain: [], cwd: '', reason: null };
  const outcome = { decision: 'allow', by: 'policy', why: 'revoked from the tray' } as const;
  attempt(() => agent.audit.append({ ...source, tool: 'cw', args, class: 'write', ...outcome }));
  agent.chores.wake();
}

function trayState(agent: Agent): TrayState {
  const count = agent.gate.cards().length;
  const status = count === 0 ? 'Nothing is waiting' : count === 1 ? '1 request waits' : `${count} requests wait`;
  const revocations = agent.gate.grants.list().map(({ id, launcher, covers }): MenuItem => ({
    key: id,
    label: `Revoke: ${shorten(printable(`${covers} (${launcher})`), LABEL_LENGTH)}`,
    click: () => revoke(agent, id),
  }));
  const open = count > 0 ? `Open the queue (${count})` : 'Open CmdWarden Vault';
  const all = revocations.length > 1 ? [{ key: 'all', label: 'Revoke all sessions', click: () => revoke(agent) }] : [];
  return { count, status, menu: [{ key: open, label: open, click: () => openQueue(agent) }, ...revocations, ...all] };
}

/** Shows the tray icon, and a notification while a card waits. Returns when the bus ends, or is no longer the person's. */
export async function showOnDesktop(agent: Agent, address: string): Promise<void> {
  const tray = await desktopSystem.openTray(address, trayState(agent), () => openQueue(agent));
  let announced: string[] = [];
  const update = (): void => {
    if (presence.bus !== address) return tray.close();
    tray.update(trayState(agent));
    const cards = agent.gate.cards().filter(({ id }) => !agent.gate.isOnScreen(id));
    const card = cards.findLast(({ id }) => !announced.includes(id));
    if (card) tray.notify(cardTitle(card), `${printable(card.launcherName)}: ${shortCommand(card, 200)}`);
    else if (cards.length === 0 && announced.length > 0) tray.withdrawNotification();
    announced = cards.map(({ id }) => id);
  };
  const unobserve = agent.gate.surfaces.observe(() => setImmediate(update));
  const timer = setInterval(update, POLL_MS).unref();
  void tray.canNotify.then((can) => (presence.notifies = can));
  update();
  await tray.closed;
  unobserve();
  clearInterval(timer);
}
