import type { Environment, Target } from '../../src/classify/types';
import { attempt, type CwError, toCwError } from '../../src/diagnostics/error';
import { isAlive, isSameProcess } from '../../src/platform';
import type { ProcessId } from '../../src/platform/types';
import type { Login } from '../../src/vault/types';
import { type Caller, isAgent } from '../identity/launchers';
import type { Request } from '../pipeline';
import type { Service } from '../tools/service';
import { isHosted } from './hosts';
import { newPlaceholder } from './placeholder';

/** One command's use of credentials. It lasts as long as the process that the shim became, or supervises. */
export interface Run {
  placeholder: string;
  process: ProcessId;
  request: Request;
  /** False until a server first demands a credential, for a run that may need none. */
  approved: boolean;
  decision?: Promise<void>;
  /** It was approved to print a stored credential, and git has not yet asked for it. */
  reveals?: boolean;
  /** A person answered a card for it, so nothing that it calls may show another. */
  carded: boolean;
  target?: Target;
  /** The caller's environment, without what an enclosing run added. */
  env: Environment;
  /** Tokens from the caller's own variables, which beat stored logins as they do in gh. */
  ownTokens: { hosted?: string; enterprise?: string };
  /** Further placeholders, each for one account. */
  lent: Map<string, Login>;
  /** Origins whose git traffic comes through the broker. */
  routed: Set<string>;
  /** Repositories that took a credential which was offered unasked, and hosts that were redirected to in the clear. */
  seen: Set<string>;
  /** Origins whose password the person gave this run in the clear, before the vault had it. */
  introduced: Set<string>;
  /** Why it was refused a credential, if it was. */
  refusal?: CwError;
  /** A program that the agent started for an approved request is calling. */
  isErrand?: boolean;
  /** What the broker does with its traffic, for a tool other than gh and git. */
  service?: Service;
  cleanUps: (() => void)[];
}

const MIN_SWEEP_SIZE = 32;

export class Runs {
  private readonly byPid = new Map<number, Run>();
  private readonly byPlaceholder = new Map<string, Run>();
  private sweepAt = MIN_SWEEP_SIZE;

  /** Whether a command that was approved for a credential is still running. */
  get inUse(): boolean {
    return [...this.byPid.values()].some((run) => run.approved && isAlive(run.process));
  }

  open(request: Request, terms: Pick<Run, 'approved' | 'carded' | 'target' | 'env' | 'ownTokens' | 'isErrand'>): Run {
    const [process] = request.call.caller.chain;
    const run: Run = {
      ...terms,
      request,
      process,
      placeholder: newPlaceholder(),
      lent: new Map(),
      routed: new Set(),
      introduced: new Set(),
      seen: new Set(),
      cleanUps: [],
    };
    this.end(this.byPid.get(process.pid));
    // Nothing tells the agent when a tool that the shim became has ended, and a timer would cost idle CPU.
    if (this.byPid.size >= this.sweepAt) {
      for (const old of this.byPid.values()) if (!isAlive(old.process)) this.end(old);
      this.sweepAt = MIN_SWEEP_SIZE + 2 * this.byPid.size;
    }
    this.byPid.set(process.pid, run);
    this.byPlaceholder.set(run.placeholder, run);
    return run;
  }

  lend(run: Run, login: Login): string {
    const placeholder = newPlaceholder();
    run.lent.set(placeholder, login);
    this.byPlaceholder.set(placeholder, run);
    return placeholder;
  }

  /** The live run that a placeholder belongs to. */
  holding(placeholder: string | undefined): Run | undefined {
    const run = this.byPlaceholder.get(placeholder ?? '');
    return run && isAlive(run.process) ? run : undefined;
  }

  /** The nearest run that a process is part of. */
  enclosing(caller: Caller): Run | undefined {
    for (const { pid } of caller.chain) {
      const run = this.byPid.get(pid);
      if (run && isPartOf(run, caller)) return run;
    }
    return undefined;
  }

  end(run: Run | undefined): void {
    if (!run) return;
    if (this.byPid.get(run.process.pid) === run) this.byPid.delete(run.process.pid);
    for (const placeholder of [run.placeholder, ...run.lent.keys()]) this.byPlaceholder.delete(placeholder);
    for (const cleanUp of run.cleanUps.splice(0)) attempt(cleanUp);
  }

  endAll(): void {
    for (const run of this.byPid.values()) this.end(run);
  }
}

/** A harness that starts inside the person's run, from an editor or an extension, is not part of it. */
export function isPartOf(run: Run, { chain, launcher }: Caller): boolean {
  const stranger = isAgent(launcher) && !isAgent(run.request.call.caller.launcher);
  return !stranger && chain.some((process) => isSameProcess(process, run.process));
}

/** A tool words its helper's failure badly, so the run keeps it for the shim's exit status. */
export async function keepingRefusal<T>(run: Run | undefined, answer: () => T | Promise<T>): Promise<T> {
  try {
    return await answer();
  } catch (error) {
    if (run) run.refusal = toCwError(error);
    throw error;
  }
}

export function ownTokenFor({ ownTokens }: Run, host: string): string | undefined {
  return ownTokens[isHosted(host) ? 'hosted' : 'enterprise'];
}

/** The agent reading the team's policy, which no rule may stop: it would keep out the version that corrects it. */
export function isPolicyFetch({ process: { pid }, target }: Run, { host, repo }: Target): boolean {
  return pid === process.pid && repo !== undefined && target?.repo === repo && target.host === host;
}
