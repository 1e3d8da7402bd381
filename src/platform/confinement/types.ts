/** What a confined program may touch. Paths are real and absolute, and each stands for all that lies beneath it. */
export interface Boundary {
  /** Neither read nor written. All else may be read. */
  hidden: string[];
  /** Read although it is, or lies in, a hidden path. */
  shown: string[];
  writable: string[];
  /** Not written although it lies in a writable path. A writable path beneath it still is. */
  frozen: string[];
  /** The sockets outside that it may connect to. */
  sockets: string[];
}

export interface Confinement {
  name: string;
  /** Why this machine cannot confine, if it cannot. */
  obstacle(): string | undefined;
  /** The paths that any program needs on this system, and those that only this system has to hide. */
  usual(): Partial<Boundary>;
  /** Gives the command that this process must now become, for `argv` to run confined. */
  enter(boundary: Boundary, argv: string[]): string[];
}
