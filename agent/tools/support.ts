import type { Environment, Invocation } from '../../src/classify/types';
import type { CwError } from '../../src/diagnostics/error';
import type { HelperAnswer, Plan } from '../../src/protocol/runner';
import type { Call } from '../call';
import type { Request } from '../pipeline';
import type { Run } from '../runs/runs';
import type { Setup } from './setup';

/** How one run starts and ends. */
export interface Seal extends Pick<Plan, 'argv' | 'extraArgs' | 'output' | 'privateFolder' | 'supervise'> {
  /** Changes to the caller's environment. `undefined` removes a variable. */
  env?: Environment;
  /** What the changes apply to, in the place of the caller's environment. */
  base?: Environment;
  /** Runs when the tool has ended or its shim was killed, and before the caller goes on. */
  finish?: (succeeded: boolean) => Promise<void>;
}

/** What the agent knows of a tool, beside its pack and its stock store (`src/harden/stores.ts`). */
export interface ToolSupport {
  /** The vault may be locked, for a `local` or `anonymous` command. */
  seal(run: Run): Promise<Seal>;
  /** Whether the run is sure to get a credential's value, so that a changed binary has to be accepted first. */
  getsValue?(request: Request): boolean;
  /** Its helper can ask the person while the command runs, so an `anonymous` command need not ask before. */
  asksOnDemand?: boolean;
  /** Whether a command of this tool only carries out that approved run of another. */
  isPartOf?(outer: Run, request: Request): Promise<boolean>;
  /** A reason to ask even where policy allows. */
  doubt?(request: Request): CwError | undefined;
  /** What a caller's environment and files say about where the tool's traffic goes. The person's is remembered. */
  setup?(invocation: Invocation): Setup;
  /** Answers `cmdwarden-credential TOOL ARG…`. */
  helper?(call: Call, args: string[], input: string): Promise<HelperAnswer>;
}
