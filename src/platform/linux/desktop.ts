import type { DesktopSystem } from '../desktop-types';
import { findBrowser, openBrowser } from './browser';
import { canShowDialog, showDialog } from './dialog';
import { sessionBus } from './keyring';

export const linuxDesktop: DesktopSystem = {
  findBrowser,
  openBrowser,
  canShowDialog,
  showDialog,
  trayAddress: sessionBus,
  openTray: async (...args) => (await import('./on-bus')).openTray(...args),
  tell: async (...args) => (await import('./on-bus')).tell(...args),
};
