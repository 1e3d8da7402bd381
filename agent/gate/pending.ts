import { CwError } from '../../src/diagnostics/error';
import { steadyNow } from '../../src/gate/clock';
import type { Card } from '../../src/gate/types';
import type { Question } from '../../src/policy/types';
import type { Approval, Request } from '../pipeline';
import { gatherFacts } from './facts';
import { answerNeedsPasskey, withPasskeyTerms } from './passkeys';

/** Harnesses kill a command at 120 seconds. */
const WAIT_MS = 100_000;
export const APPROVABLE_MS = 10 * 60_000;

export interface Asked {
  request: Request;
  question: Question;
}

export interface Waiter extends Asked {
  /** The card is on the caller's own terminal. */
  inline: boolean;
  /** Lets the command go on for that reason, or refuses it with that error. */
  settle(by: Approval['by'], why: string | CwError): void;
}

/** One card, with the like commands that wait on it. */
export class Pending {
  /** Replaced on each change, so a loop over it may settle them. */
  waiters: readonly Waiter[] = [];
  approvableUntil = 0;
  /** Settles when the card has its facts. Other surfaces show it before then, but a dialog cannot change. */
  gathered = Promise.resolve();
  dialog: AbortController | undefined;

  constructor(
    public card: Card,
    /** The latest request for it, which a session or a denial applies to. */
    public latest: Asked,
    private readonly onChange: () => void,
  ) {}

  get isExpired(): boolean {
    return this.waiters.length === 0 && this.approvableUntil <= steadyNow();
  }

  get shown(): Card {
    const waiting = this.waiters.length;
    return {
      ...withPasskeyTerms(this.card, this.latest.request),
      state: waiting > 0 ? 'waiting' : 'approvable',
      waiting,
    };
  }

  /** When the waiter is settled, `approval` says who decided and `outcome` follows. */
  join(asked: Asked, approval: Approval): { waiter: Waiter; outcome: Promise<void> } {
    this.latest = asked;
    // What a command that gave up would have done may have changed since.
    if (this.waiters.length === 0) this.gathered = this.gather();
    const { call } = asked.request;
    const [shim] = call.caller.chain;
    const inline = asked.question.kind === 'terminal' && shim.program.name === 'cw-runner' && shim.inForeground;
    const waiter: Waiter = { ...asked, inline, settle: () => undefined };
    const outcome = new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => this.giveUp(waiter, 'CW_TIMEOUT'), WAIT_MS);
      waiter.settle = (by, why) => {
        if (!this.waiters.includes(waiter)) return;
        clearTimeout(timer);
        this.waiters = this.waiters.filter((other) => other !== waiter);
        if (this.waiters.length === 0) this.closeDialog();
        Object.assign(approval, { by, request: this.card.id }, typeof why === 'string' && { why });
        if (typeof why === 'string') resolve();
        else reject(why);
        queueMicrotask(this.onChange);
      };
    });
    this.waiters = [...this.waiters, waiter];
    void call.closed.then(() => waiter.settle('gate', new CwError('CW_RUN_ENDED', 'it ended while it waited')));
    return { waiter, outcome };
  }

  settleAll(by: Approval['by'], why: string | CwError): void {
    for (const waiter of this.waiters) waiter.settle(by, why);
  }

  /** Refuses the command, and leaves its card approvable for a while. */
  giveUp(waiter: Waiter, code: 'CW_NO_GATE' | 'CW_TIMEOUT'): void {
    const { id } = this.card;
    const { doubt } = waiter.request;
    const cause = code === 'CW_TIMEOUT' ? `nobody answered in ${WAIT_MS / 1000} seconds` : 'there is no way to ask now';
    const way = answerNeedsPasskey(waiter.request, 'once')
      ? `approving request ${id} with the passkey in \`cw vault\``
      : `\`cw approve ${id}\``;
    const message = `${doubt?.message ?? "this needs the person's approval"}, and ${cause}; ${way} lets it through once`;
    this.approvableUntil = steadyNow() + APPROVABLE_MS;
    waiter.settle('gate', new CwError(doubt?.code ?? code, message));
  }

  closeDialog(): void {
    this.dialog?.abort();
    this.dialog = undefined;
  }

  private async gather(): Promise<void> {
    const { request, question } = this.latest;
    const facts = await gatherFacts(request, question.target).catch(() => []);
    this.card.facts = [...(request.doubt ? [request.doubt.message] : []), ...facts];
    this.onChange();
  }
}
