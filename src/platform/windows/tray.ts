import { trayIcon } from '../../console/tray-icon';
import type { TrayState, TraySurface } from '../desktop-types';
import { system } from './addon';

export function openTray(first: TrayState, onClick: () => void): TraySurface {
  let state = first;
  const show = (next: TrayState): boolean => {
    state = next;
    const menu = state.menu.map(({ key, label }) => ({ key, label }));
    return system().updateTray(trayIcon(state.count).swap32(), `CmdWarden: ${state.status}`, menu);
  };
  system().openTray((clicked) => (clicked ? state.menu.find(({ key }) => key === clicked)?.click() : onClick()));
  const close = (): void => system().closeTray();
  process.once('exit', close);
  return {
    update: show,
    notify: (summary, body) => system().showBalloon(summary, body),
    withdrawNotification: () => system().showBalloon('', ''),
    canNotify: Promise.resolve(show(first)),
    close,
    // The desktop lasts as long as the agent does.
    closed: new Promise(() => undefined),
  };
}
