import type { Build } from '../cli/build';
import type { Method } from './method';

export interface AutostartReport {
  enabled: boolean;
  /** What the system reads at login. */
  files: string[];
  changes: string[];
}

export interface AutostartApi {
  'autostart.set': Method<{ enabled: boolean; build: Build }, AutostartReport>;
}
