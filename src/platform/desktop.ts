import { forThisSystem } from './choose';
import type { DesktopSystem } from './desktop-types';
import { linuxDesktop } from './linux/desktop';

export const desktopSystem = forThisSystem<DesktopSystem>({ linux: linuxDesktop });
