/** What the runner asks of the agent; `rust-runner/runner/src/shim.rs` is the other side. */
export interface RunnerApi {
  run: { params: { tool: string; args: string[] }; result: Plan };
  /** git's credential protocol. */
  credential: { params: { action: string; input: string }; result: { output: string } };
  /** Another tool's credential helper: `cmdwarden-credential TOOL ARG…`, or `docker-credential-cmdwarden ARG…`. */
  helper: { params: { tool: string; args: string[]; input: string }; result: HelperAnswer };
}

export interface HelperAnswer {
  output: string;
  status?: number;
}

/** How to start the real tool. */
export interface Plan {
  path: string;
  /** The program's name and arguments, in place of the caller's. A number stands for that argument of the caller. */
  argv?: (string | number)[];
  /** Added after the caller's arguments. */
  extraArgs?: string[];
  /** Start from an empty environment, not the caller's. */
  clearEnv?: boolean;
  /** `null` removes a variable. */
  env?: Record<string, string | null>;
  /** Stay as the tool's parent, send a `ToolExit` when it ends, and wait for an `Ending`. */
  supervise?: boolean;
  /** May hold tokens. The agent removes it when a supervised tool ends; if the agent is gone, the runner does. */
  privateFolder?: string;
  /** Stay between the program and the caller's streams, and mask what passes. */
  output?: Output;
  /** Only with `output`. Ends the program and all that it started, shows `notice`, and exits 124. */
  timeout?: { ms: number; notice: string };
}

export interface Output {
  /** From `masksFor`. */
  masks: Mask[];
  /** For both streams together, after masking. */
  limit?: { bytes: number; notice: string };
}

export interface Mask {
  label: string;
  exact: string[];
  /** Also found when broken into lines. */
  wrappable: string[];
}

export interface ToolExit {
  succeeded: boolean;
}

export interface Ending {
  /** Replaces the tool's own, when it failed because CmdWarden refused it a credential. */
  exitStatus?: number;
}
