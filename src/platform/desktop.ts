import { forThisSystem } from './choose';
import type { DesktopSystem } from './desktop-types';
import { linuxDesktop } from './linux/desktop';
import { macosDesktop } from './macos/desktop';
import { windowsDesktop } from './windows/desktop';

export const desktopSystem = forThisSystem<DesktopSystem>({
  darwin: macosDesktop,
  linux: linuxDesktop,
  win32: windowsDesktop,
});
