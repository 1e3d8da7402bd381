import type { Environment } from '../classify/types';
import type { Build } from '../cli/build';
import type { HomePaths } from '../home/paths';
import type { Pin } from '../policy/types';
import type { Login, LoginWithSecret, OpenVault } from '../vault/types';

/** What the agent hands to harden and unharden, which run inside it. */
export interface HardenContext {
  paths: HomePaths;
  /** The caller's environment and folder, not the agent's. */
  env: Environment;
  cwd: string;
  /** The `dist` folder of the `cw` that was run, and the Node that ran it. */
  build: Build;
  vault: OpenVault;
  /** Of SSH keys, by each key's path. */
  passphrases?: Record<string, string>;
  pins(): Readonly<Record<string, Pin>>;
  /** `undefined` removes the pin. */
  setPin(tool: string, pin: Pin | undefined): void;
}

/** All that a tool's own store needs. */
export type StoreContext = Pick<HardenContext, 'paths' | 'env' | 'cwd' | 'vault' | 'pins'>;

/** One screen: what changed, and what the person should know. No line holds a secret. */
export interface HardenReport {
  tools: string[];
  changes: string[];
  warnings: string[];
  /** What to type now, such as the line that puts the shims on this shell's PATH. */
  next: string[];
}

/** What harden found in a tool's own credential store. Nothing has changed yet. */
export interface StockLogins {
  logins: LoginWithSecret[];
  warnings: string[];
  /** Deletes them from the store. Called once the vault holds them. May say what else it changed. */
  remove(): Promise<string[] | void>;
}

/** A tool's own credential store. Both directions can be repeated after a crash. */
export interface StockStore {
  /** `known` are the logins of all tools so far. */
  read(program: string, context: HardenContext, known: readonly Login[]): Promise<StockLogins>;
  /** Writes the vault's logins back, and returns those that have nowhere to go. */
  restore(context: HardenContext, report: HardenReport): Promise<LoginWithSecret[]>;
  /** What is outside the vault now, for doctor and scan, which have no vault to ask. */
  exposed?(place: Pick<HardenContext, 'paths' | 'env'>): Promise<{ logins: Login[]; warnings: string[] }>;
}
