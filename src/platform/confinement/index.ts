import { linuxConfinement } from './linux';
import { macosConfinement } from './seatbelt';
import type { Confinement, Obstacle } from './types';

const BY_SYSTEM: Partial<Record<NodeJS.Platform, () => Confinement | Obstacle>> = {
  linux: linuxConfinement,
  darwin: macosConfinement,
};

let chosen: Confinement | Obstacle | undefined;

/** The strongest that works on this machine. */
export function chooseConfinement(): Confinement | Obstacle {
  return (chosen ??= BY_SYSTEM[process.platform]?.() ?? { cause: 'CmdWarden does that on Linux and macOS only' });
}
