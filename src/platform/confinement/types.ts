import type { Environment } from '../../classify/types';

/** What a confined program may touch. Paths are real and absolute, and each stands for all that lies beneath it. */
export interface Boundary {
  /** Neither read nor written. All else may be read. */
  hidden: string[];
  /** Read although it is, or lies in, a hidden path. */
  shown: string[];
  writable: string[];
  /** Not written although it lies in a writable path. A writable path beneath it still is. */
  frozen: string[];
  /** The writable folders that every program shares. */
  temporary: string[];
  /** The sockets outside that it may connect to. */
  sockets: string[];
}

export interface Entry {
  argv: string[];
  env: Environment;
  /** In memory, and of this run alone. */
  folder: string;
}

export interface Confinement {
  name: string;
  /** Where it holds less than the best that this system could have, as the person is told. */
  shortfall?: string;
  /** It works only with a temporary folder that no other program uses. */
  needsOwnTemporary?: boolean;
  /** The paths that any program needs on this system, and those that only this system has to hide. */
  usual(): Partial<Boundary>;
  takesNewFiles(boundary: Boundary, folder: string): boolean;
  /** Gives the command that this process must now become, for `argv` to run confined. */
  enter(boundary: Boundary, entry: Entry): string[];
}

/** Why this machine cannot confine, and what would let it. */
export interface Obstacle {
  cause: string;
  remedy?: string;
}
