import type { Environment } from '../classify/types';
import type { HomePaths } from '../home/paths';
import type { Pin } from '../policy/types';
import type { OpenVault } from '../vault/types';

/** What the agent hands to harden and unharden, which run inside it. */
export interface HardenContext {
  paths: HomePaths;
  /** The caller's environment and folder, not the agent's. */
  env: Environment;
  cwd: string;
  /** The `dist` folder of the `cw` that was run, and the Node that ran it. */
  build: { dir: string; node: string };
  vault: OpenVault;
  pins(): Readonly<Record<string, Pin>>;
  /** `undefined` removes the pin. */
  setPin(tool: string, pin: Pin | undefined): void;
}

/** One screen: what changed, and what the person should know. No line holds a secret. */
export interface HardenReport {
  tools: string[];
  changes: string[];
  warnings: string[];
  /** What to type now, such as the line that puts the shims on this shell's PATH. */
  next: string[];
}
