import { forThisSystem } from './choose';
import type { DesktopSystem } from './desktop-types';
import { linuxDesktop } from './linux/desktop';
import { macosDesktop } from './macos/desktop';
import { windowsDesktop } from './windows/desktop';

const system = forThisSystem<DesktopSystem>({
  darwin: macosDesktop,
  linux: linuxDesktop,
  win32: windowsDesktop,
});

/** Windows and macOS have no DISPLAY to leave out, so the tour's terminal says with CW_NO_DESKTOP that it has no screen. */
export const desktopSystem: DesktopSystem = {
  ...system,
  findBrowser: (env) => (env.CW_NO_DESKTOP ? undefined : system.findBrowser(env)),
  canShowDialog: (env) => !env.CW_NO_DESKTOP && system.canShowDialog(env),
  trayAddress: (env) => (env.CW_NO_DESKTOP ? undefined : system.trayAddress(env)),
};
