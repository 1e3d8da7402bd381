import { landlock } from './landlock';
import { seatbelt } from './seatbelt';
import type { Confinement } from './types';

const BY_SYSTEM: Partial<Record<NodeJS.Platform, Confinement>> = { linux: landlock, darwin: seatbelt };

export const confinement = BY_SYSTEM[process.platform];
