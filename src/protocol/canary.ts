import type { Method, None } from './method';

export interface Canary {
  id: string;
  file: string;
  /** The variable that holds it in that file. */
  name: string;
  plantedAt: string;
}

export interface Alarm {
  /** The key of the launcher that is blocked. */
  launcher: string;
  canary: string;
  /** What it was used in. */
  use: string;
  time: string;
}

export interface CanaryApi {
  /** Planting the same name in the same file again changes nothing. */
  'canary.plant': Method<{ file?: string; name?: string }, Canary>;
  'canary.list': Method<None, { canaries: Canary[]; alarms: Alarm[] }>;
  /** The alarms that went: that launcher's, or all. */
  'canary.clear': Method<{ key?: string }, Alarm[]>;
  /** Takes that canary, or all, out of their files. */
  'canary.remove': Method<{ id?: string }, Canary[]>;
}
