import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../cli/client';
import { CwError, REFUSAL_EXIT } from '../diagnostics/error';
import { steadyNow } from '../gate/clock';
import type { HomePaths } from '../home/paths';
import { type Ended, Injection, type Order } from './injection';

export type RunResult =
  ({ status: 'finished' | 'refused' } & Ended) | { status: 'needs-approval'; request: string; next: string };

const MAX_KEPT = 50;
/** As long as a request stays approvable. */
const KEPT_MS = 10 * 60_000;
const GAVE_UP = /^CmdWarden: CW_(?:NO_GATE|TIMEOUT): .*(?:`cw approve |approving request )(\w+)/;
const REFUSAL = /^CmdWarden: CW_[A-Z_]+: /;

/** A request that was handed back to the model. `injection` goes on waiting, so that its card stays on screen. */
interface Kept {
  order: Order;
  injection?: Injection;
  until: number;
}

const identityOf = ({ command, secrets, envFiles, cwd }: Order): string =>
  JSON.stringify([command, secrets, envFiles, cwd]);

function unansweredRequest({ exitCode, stdout, stderr }: Ended): string | undefined {
  return exitCode === REFUSAL_EXIT && !stdout ? GAVE_UP.exec(stderr)?.[1] : undefined;
}

/** The commands that one server runs with secrets, and the requests that wait for the person. */
export class Runs {
  private readonly kept = new Map<string, Kept>();
  private readonly live = new Set<Injection>();

  constructor(private readonly paths: HomePaths) {}

  /** A repeated call takes up the request of the first, so that one approval never runs a command twice. */
  async run(order: Order, waitSeconds: number, signal: AbortSignal): Promise<RunResult> {
    const [request] = this.requests().find(([, kept]) => identityOf(kept.order) === identityOf(order)) ?? [];
    return request ? this.resume(request, waitSeconds, signal) : this.follow(this.start(order), waitSeconds, signal);
  }

  async resume(request: string, waitSeconds: number, signal: AbortSignal): Promise<RunResult> {
    const [, kept] = this.requests().find(([id]) => id === request) ?? [];
    if (!kept) {
      const fix = 'Call run_with_secrets again.';
      throw new CwError('CW_USAGE', 'this server has no such request: it has run, or has expired', fix);
    }
    this.kept.delete(request);
    const { injection, order } = kept;
    const ended = injection && !this.live.has(injection) ? await injection.ended : undefined;
    const mustRepeat = !injection || (ended && unansweredRequest(ended));
    return this.follow(mustRepeat ? this.start(order) : injection, waitSeconds, signal);
  }

  stopAll(): void {
    for (const injection of this.live) injection.stop();
  }

  private requests(): [string, Kept][] {
    for (const [id, { until }] of this.kept) if (until < steadyNow() || this.kept.size > MAX_KEPT) this.kept.delete(id);
    return [...this.kept];
  }

  private start(order: Order): Injection {
    const injection = new Injection(this.paths, order);
    const forget = (): boolean => this.live.delete(injection);
    this.live.add(injection);
    injection.ended.then(forget, forget);
    return injection;
  }

  private async follow(injection: Injection, waitSeconds: number, signal: AbortSignal): Promise<RunResult> {
    if (signal.aborted) injection.stop();
    signal.addEventListener('abort', () => injection.stop());
    const outcome = await Promise.race([injection.ended, this.outwait(injection, waitSeconds)]);
    if (typeof outcome === 'string') return this.keep(outcome, injection.order, injection);
    const request = unansweredRequest(outcome);
    if (request) return this.keep(request, injection.order);
    const isRefused = outcome.exitCode !== 0 && outcome.exitCode !== 124 && REFUSAL.test(outcome.stderr);
    return { status: isRefused ? 'refused' : 'finished', ...outcome };
  }

  /** Its request, if that still waits after so long. Otherwise its end. */
  private async outwait(injection: Injection, seconds: number): Promise<string | Ended> {
    if (!injection.request) await once(injection, 'waiting');
    await sleep(seconds * 1000, undefined, { ref: false });
    const cards = this.live.has(injection) ? await call(this.paths, 'requests', {}) : [];
    return cards.find(({ id, state }) => id === injection.request && state === 'waiting')?.id ?? injection.ended;
  }

  private keep(request: string, order: Order, injection?: Injection): RunResult {
    this.kept.set(request, { order, injection, until: steadyNow() + KEPT_MS });
    const next =
      `Nothing has run yet. Ask the person to approve it on its card, or with \`cw approve ${request}\` in their own ` +
      'terminal. Then call run_request with this request. Do not work around the gate.';
    return { status: 'needs-approval', request, next };
  }
}
