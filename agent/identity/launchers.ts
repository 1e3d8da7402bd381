import { realpathSync } from 'node:fs';
import type { Environment } from '../../src/classify/types';
import { attempt, CwError } from '../../src/diagnostics/error';
import { type Ancestor, chooseLauncher, type Launcher } from '../../src/launcher/choose';
import { guardedHarness } from '../../src/launcher/guarded';
import { harnessMarkedIn } from '../../src/launcher/harnesses';
import { asEnrolled, type Program, programOf } from '../../src/launcher/program';
import { platform } from '../../src/platform';
import type { ProcessStatus } from '../../src/platform/types';
import type { LauncherKind } from '../../src/policy/types';
import type { Store } from '../store';
import { TmuxSessions } from './tmux';

export interface Caller {
  /** The calling process first, then its ancestors. */
  chain: [Ancestor, ...Ancestor[]];
  launcher: Launcher;
  /** It looks like a harness, but came out of another harness's marked processes. */
  doubted: boolean;
  /** Under `npx` and its like, the launcher that the person typed it in. */
  aboveNpx?: Launcher;
}

const MAX_REMEMBERED = 4096;
const MAX_DEPTH = 1024;

/** A harness, or a command that left one. */
export function isAgent({ role }: Launcher): boolean {
  return role === 'harness' || role === 'detached';
}

/** Finds who launched a process, and marks the harnesses that it meets. */
export class Launchers {
  private readonly programs = new Map<string, Program>();
  /** Each harness process that was marked: the key that it had, and whether it was doubted then. */
  private readonly harnesses = new Map<string, { key: string; doubted: boolean }>();
  private readonly tmux = new TmuxSessions((pid) => {
    const client = attempt(() => this.identify(pid));
    return client?.doubted ? undefined : client?.launcher;
  });

  constructor(private readonly store: Store) {}

  readonly kindOf = (key: string): LauncherKind | null => this.store.policy.launchers[key]?.kind ?? null;

  identify(pid: number, env: Environment = {}): Caller {
    const [first, ...rest] = this.chainOf(pid);
    if (!first)
      throw new CwError('CW_RUN_ENDED', 'the calling process has ended, or is older than this throwaway home');
    const chain: Caller['chain'] = [first, ...rest];
    const marked = this.isMarked(pid);
    const launcher = chooseLauncher({ chain, marked, marker: harnessMarkedIn(env), kindOf: this.kindOf });
    // A marker that only the caller itself carries proves nothing about whose mark it has.
    return {
      chain,
      launcher,
      doubted: launcher.markable ? this.mark(launcher) : marked && launcher.role === 'harness',
    };
  }

  /** As `identify`, and a tmux session stands for the terminal that is attached to it. */
  async identifyThroughTmux(pid: number, env: Environment): Promise<Caller> {
    const caller = this.identify(pid, env);
    const { chain, launcher } = caller;
    const throughTmux = async (found: Launcher): Promise<Launcher> =>
      found.role === 'multiplexer' ? this.tmux.launcherOf({ ...caller, launcher: found }, this.kindOf) : found;
    const above = chain.slice(chain.indexOf(launcher.process));
    if (launcher.role === 'package-manager' && launcher.process.program.task === 'exec' && above.length > 1) {
      caller.aboveNpx = await throughTmux(chooseLauncher({ chain: above, marked: false, kindOf: this.kindOf }));
    }
    return { ...caller, launcher: await throughTmux(launcher) };
  }

  /** Marks the running processes of a launcher that has just been enrolled as a harness, as far as it has met them. */
  markIfHarness(key: string): void {
    if (this.kindOf(key) !== 'ai-harness') return;
    const met = [...this.programs]
      .filter(([, program]) => (program.script ?? program).key === key)
      .map(([imageId]) => imageId);
    for (const imageId of met) {
      const status = platform.status(parseInt(imageId));
      if (status?.imageId === imageId) attempt(() => this.identify(status.pid));
    }
  }

  /** Marks a process that is about to become this harness. Where it cannot `exec`, only its variables will tell. */
  markAhead(key: string, process: Ancestor): void {
    this.mark({ key, process });
    this.programs.delete(process.imageId);
  }

  private chainOf(pid: number): Ancestor[] {
    const chain: Ancestor[] = [];
    let status = platform.status(pid);
    while (status && status.start > this.store.horizon.after) {
      if (chain.length === MAX_DEPTH) throw new CwError('CW_LIMIT', `the caller is over ${MAX_DEPTH} processes deep`);
      chain.push({ ...status, program: asEnrolled(this.programOf(status), (key) => this.kindOf(key) !== null) });
      const parent = status.parent > 0 ? platform.status(status.parent) : undefined;
      // A parent that is younger than its child is a stranger that got the same pid.
      status = parent && parent.start <= status.start ? parent : undefined;
    }
    return chain;
  }

  private programOf({ imageId, pid, name }: ProcessStatus): Program {
    let program = this.programs.get(imageId);
    if (!program) {
      if (this.programs.size >= MAX_REMEMBERED) this.programs.clear();
      const image = platform.image(pid);
      program = programOf(name, image, (path) => attempt(() => platform.comparablePath(realpathSync.native(path))));
      const harness = guardedHarness(image.env, pid);
      if (harness) program = { ...program, harness };
      this.programs.set(imageId, program);
    }
    return program;
  }

  private isMarked(pid: number): boolean {
    return platform.markOf(pid) <= this.store.horizon.mark;
  }

  /** Marks a harness and all that it has started. Returns whether it is doubted. */
  private mark({ key, process: harness }: Pick<Launcher, 'key' | 'process'>): boolean {
    const id = `${harness.pid} ${harness.start}`;
    let known = this.harnesses.get(id);
    if (!known) {
      const parent = platform.status(harness.parent);
      const adopted = harness.parent > 0 && (!parent || parent.pid === 1 || this.programOf(parent).adoptsOrphans);
      const inherited = adopted || (parent !== undefined && this.isMarked(parent.pid));
      known = { key, doubted: this.isMarked(harness.pid) && inherited };
      for (const pid of platform.tree(harness.pid)) {
        if (!this.isMarked(pid)) platform.setMark(pid, this.store.horizon.mark);
      }
      if (this.harnesses.size >= MAX_REMEMBERED) this.harnesses.clear();
      this.harnesses.set(id, known);
    }
    // A shell that turns into another harness with `exec` is still the first one's.
    return known.doubted || known.key !== key;
  }
}
