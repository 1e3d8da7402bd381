import { attempt, CwError } from '../../src/diagnostics/error';
import { steadyNow } from '../../src/gate/clock';
import type { Answer, Card } from '../../src/gate/types';
import { isAlive } from '../../src/platform';
import { desktopSystem } from '../../src/platform/desktop';
import { decide } from '../../src/policy/decide';
import type { Decision, Question } from '../../src/policy/types';
import type { Desktop } from '../desktop';
import { type Approval, questionOf, type Request } from '../pipeline';
import { newId } from '../rules';
import { lastingAnswer } from './always';
import { cardOf, digestOf, offersSession } from './card';
import { gatherFacts } from './facts';
import { Dialogs } from './dialogs';
import { Grants } from './grants';
import { answerNeedsPasskey, passkeyRefusal, withoutSignedAnswers, withPasskeyTerms } from './passkeys';
import { startPresence } from './presence';
import { makeRoom } from './room';

/** Harnesses kill a command at 120 seconds. */
const WAIT_MS = 100_000;
const APPROVABLE_MS = 10 * 60_000;
const QUIET_MS = 2 * 60_000;

interface Waiter {
  request: Request;
  question: Question;
  /** The card is on the caller's own terminal. */
  inline: boolean;
  settle(by: Approval['by'], why: string | CwError): void;
}

interface Pending {
  card: Card;
  /** The latest request for it, which a session or a denial applies to. */
  latest: Pick<Waiter, 'request' | 'question'>;
  waiters: Waiter[];
  approvableUntil: number;
  /** Settles when the card has its facts. Other surfaces show it before then, but a dialog cannot change. */
  gathered: Promise<void>;
  dialog?: AbortController;
}

/** Holds commands until a person answers their card, on any surface. */
export class Gate {
  readonly grants = new Grants();
  readonly dialogs: Dialogs;
  /** By digest, oldest first. */
  private readonly pending = new Map<string, Pending>();
  /** Approvals given after the command gave up, by digest. */
  private readonly passes = new Map<string, { id: string; why: string; until: number }>();
  private readonly quietUntil = new Map<string, number>();
  private readonly watchers = new Set<{ notify(): void; isSurface: boolean }>();
  private readonly observers = new Set<() => void>();

  constructor(private readonly desktop: Desktop) {
    this.dialogs = new Dialogs(desktop);
  }

  get inUse(): boolean {
    return this.watchers.size + this.cards().length + this.grants.list().length > 0;
  }

  cards(): Card[] {
    this.dropExpired();
    return [...this.pending.values()].map(({ card, waiters, latest }) => ({
      ...withPasskeyTerms(card, latest.request),
      state: waiters.length > 0 ? 'waiting' : 'approvable',
      waiting: waiters.length,
    }));
  }

  /** Whether this process is a shim that waits on that card. */
  isWaiting(pid: number | undefined, id: string | undefined): boolean {
    return this.find(id)?.waiters.some(({ request }) => request.call.caller.chain[0].pid === pid) ?? false;
  }

  /** Returns the function that ends the watch. */
  watch(notify: () => void, isSurface: boolean): () => void {
    const watcher = { notify, isSurface };
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** As `watch`, for what is no surface and does not keep the agent from being replaced. */
  observe(notify: () => void): () => void {
    this.observers.add(notify);
    return () => this.observers.delete(notify);
  }

  /** Whether that card is in a dialog or on its caller's own terminal. */
  isOnScreen(id: string): boolean {
    const pending = this.find(id);
    return Boolean(pending?.dialog ?? pending?.waiters.some(({ inline }) => inline));
  }

  /** After passkeys were tightened, drops the approvals that were given without one. */
  forgetUnsigned(sessionsToo: boolean): void {
    this.passes.clear();
    this.grants.revoke(() => sessionsToo);
    this.notify();
  }

  /** Returns once the request may go ahead, or throws its refusal. Either way `approval` then says who decided. */
  async ask(request: Request, decision: Decision, approval: Approval): Promise<void> {
    const question = questionOf(request, approval.target ?? {});
    if (offersSession(request, decision) && this.grants.covers(request.call.caller.launcher.process, question)) {
      return void Object.assign(approval, { by: 'session', why: 'a session grant covers it' });
    }
    const digest = digestOf(request, question);
    const pass = this.passes.get(digest);
    this.passes.delete(digest);
    if (pass && pass.until > steadyNow()) {
      return void Object.assign(approval, { by: 'person', why: pass.why, request: pass.id });
    }
    approval.by = 'gate';
    const denial = this.recentDenial(question);
    if (denial) throw denial;
    this.makeRoom(request, question.launcher, digest);
    const pending = this.pending.get(digest) ?? this.open(request, question, decision);
    pending.latest = { request, question };
    // What a command that gave up would have done may have changed since.
    if (pending.waiters.length === 0) pending.gathered = this.gather(pending);
    return this.wait(pending, approval);
  }

  get hasDenials(): boolean {
    return [...this.quietUntil.values()].some((until) => until > steadyNow());
  }

  /** The refusal that `ask` would give without a card, for the hook. It changes nothing. */
  async standingDenial(request: Request, decision: Decision): Promise<CwError | undefined> {
    const denial = this.recentDenial(questionOf(request, {}));
    if (!denial) return undefined;
    const question = questionOf(request, await request.inspection.target());
    const { process } = request.call.caller.launcher;
    const isGranted = offersSession(request, decision) && this.grants.covers(process, question);
    const hasPass = (this.passes.get(digestOf(request, question))?.until ?? 0) > steadyNow();
    return isGranted || hasPass ? undefined : denial;
  }

  private recentDenial(question: Question): CwError | undefined {
    if ((this.quietUntil.get(quietKey(question)) ?? 0) <= steadyNow()) return undefined;
    return new CwError(
      'CW_DENIED',
      `the person has just denied a ${question.class} ${question.tool} command from here`,
    );
  }

  /** The cards, once their facts are in. */
  async wholeCards(): Promise<Card[]> {
    await Promise.all([...this.pending.values()].map(({ gathered }) => gathered));
    return this.cards();
  }

  /** `signer` names the passkey whose signature over this answer has been checked. */
  answer(id: string, answer: Answer, digest?: string, signer?: string): Card {
    const card = this.cards().find(
      (candidate) => candidate.id === id && candidate.digest === (digest ?? candidate.digest),
    );
    const pending = this.find(card?.id);
    if (!card || !pending) {
      throw new CwError('CW_USAGE', `request ${id} was answered, has expired or never was`, 'See `cw requests`.');
    }
    if ((answer.choice === 'session' || answer.choice === 'always') && !card[answer.choice]) {
      throw new CwError('CW_USAGE', `request ${id} can only be approved once`, `Run \`cw approve ${id}\`.`);
    }
    const { request, question } = pending.latest;
    if (signer === undefined && answerNeedsPasskey(request, answer.choice)) throw passkeyRefusal(id);
    const signed = signer === undefined ? '' : `, signed with the passkey "${signer}"`;
    const { process } = request.call.caller.launcher;
    pending.approvableUntil = 0;
    if (answer.choice === 'deny') {
      // A person who backs out of their own command means to type a better one.
      if (question.kind !== 'terminal') this.quietUntil.set(quietKey(question), steadyNow() + QUIET_MS);
      const denied = new CwError('CW_DENIED', `the person denied request ${id}`);
      for (const waiter of [...pending.waiters]) waiter.settle('person', denied);
    } else if (answer.choice === 'session' && isAlive(process)) {
      this.grants.add(process, question, answer.length);
      pending.waiters.at(-1)?.settle('person', 'allowed for the session');
      this.release('session', (waiter) =>
        this.grants.covers(waiter.request.call.caller.launcher.process, waiter.question),
      );
    } else if (answer.choice === 'always') {
      lastingAnswer(request, question)?.save();
      for (const waiter of [...pending.waiters]) waiter.settle('person', `allowed from now on${signed}`);
      this.release('policy', isAllowedNow);
    } else if (pending.waiters.length > 0) pending.waiters[0]?.settle('person', `approved once${signed}`);
    else this.passes.set(card.digest, { id, why: `approved once${signed}`, until: steadyNow() + APPROVABLE_MS });
    this.renew(pending);
    return card;
  }

  /** Refuses all that waits, and forgets all that was granted. */
  clear(refusal: CwError): void {
    for (const { waiters } of this.pending.values()) for (const waiter of [...waiters]) waiter.settle('gate', refusal);
    this.pending.clear();
    this.passes.clear();
    this.grants.revoke(() => true);
    this.notify();
  }

  private wait(pending: Pending, approval: Approval): Promise<void> {
    const { request, question } = pending.latest;
    const [shim] = request.call.caller.chain;
    const inline = question.kind === 'terminal' && shim.program.name === 'cw-runner' && shim.inForeground;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.giveUp(pending, waiter, 'CW_TIMEOUT'), WAIT_MS);
      const waiter: Waiter = {
        request,
        question,
        inline,
        settle: (by, why) => {
          if (!pending.waiters.includes(waiter)) return;
          clearTimeout(timer);
          pending.waiters = pending.waiters.filter((other) => other !== waiter);
          if (pending.waiters.length === 0) this.closeDialog(pending);
          Object.assign(approval, { by, request: pending.card.id }, typeof why === 'string' && { why });
          if (typeof why === 'string') resolve();
          else reject(why);
          queueMicrotask(() => this.notify());
        },
      };
      pending.waiters.push(waiter);
      void request.call.closed.then(() =>
        waiter.settle('gate', new CwError('CW_RUN_ENDED', 'it ended while it waited')),
      );
      this.show(pending, [waiter]);
    });
  }

  private show(pending: Pending, waiters: Waiter[]): void {
    const { id } = pending.card;
    const { request } = pending.latest;
    // Only the console can reach a passkey.
    const needsPasskey = answerNeedsPasskey(request, 'once');
    const isSummoned = needsPasskey && waiters.length > 0 && this.summonConsole(request);
    if (!needsPasskey && waiters.some(({ inline }) => !inline) && !pending.dialog && this.dialogs.available)
      this.openDialog(pending);
    const how = needsPasskey ? ' with their passkey, in `cw vault`' : '';
    const notice = `CmdWarden: waiting for the person to approve this${how} (request ${id})\n`;
    for (const waiter of waiters) {
      if (waiter.inline) waiter.request.call.emit({ showCard: id });
      else if (!isSummoned && !this.hasSurface(pending)) this.giveUp(pending, waiter, 'CW_NO_GATE');
      else waiter.request.call.emit({ notice });
    }
    this.notify();
    startPresence(request.call.agent);
  }

  /** False when there is no display to open it on. */
  private summonConsole({ call }: Request): boolean {
    if (!desktopSystem.findBrowser(this.desktop.dialogEnv)) return false;
    import('../console/console').then(({ consoleOf }) => consoleOf(call.agent).summon()).catch(console.error);
    return true;
  }

  private openDialog(pending: Pending): void {
    const dialog = (pending.dialog = new AbortController());
    void pending.gathered
      .then(() => this.dialogs.show(withoutSignedAnswers(pending.card, pending.latest.request), dialog.signal))
      .then((answer) => {
        if (dialog.signal.aborted) return;
        pending.dialog = undefined;
        const isAnswered = answer && attempt(() => this.answer(pending.card.id, answer));
        if (!isAnswered && !this.hasSurface(pending)) {
          for (const waiter of pending.waiters.filter(({ inline }) => !inline))
            this.giveUp(pending, waiter, 'CW_NO_GATE');
        }
      });
  }

  private closeDialog(pending: Pending): void {
    pending.dialog?.abort();
    pending.dialog = undefined;
  }

  private hasSurface({ dialog }: Pending): boolean {
    return dialog !== undefined || [...this.watchers].some(({ isSurface }) => isSurface);
  }

  private giveUp(pending: Pending, waiter: Waiter, code: 'CW_NO_GATE' | 'CW_TIMEOUT'): void {
    const { id } = pending.card;
    const { doubt } = waiter.request;
    const cause = code === 'CW_TIMEOUT' ? `nobody answered in ${WAIT_MS / 1000} seconds` : 'there is no way to ask now';
    const way = answerNeedsPasskey(waiter.request, 'once')
      ? `approving request ${id} with the passkey in \`cw vault\``
      : `\`cw approve ${id}\``;
    const message = `${doubt?.message ?? "this needs the person's approval"}, and ${cause}; ${way} lets it through once`;
    pending.approvableUntil = steadyNow() + APPROVABLE_MS;
    waiter.settle('gate', new CwError(doubt?.code ?? code, message));
  }

  /** Commands that still wait after an answer get a new card, so that one answer cannot be given twice. */
  private renew(pending: Pending): void {
    this.closeDialog(pending);
    pending.card = { ...pending.card, id: newId() };
    this.show(pending, [...pending.waiters]);
  }

  /** Lets through the other waiting commands that an answer turns out to cover. */
  private release(by: 'session' | 'policy', isCovered: (waiter: Waiter) => boolean): void {
    for (const { card, waiters } of this.pending.values()) {
      for (const waiter of card.session ? waiters.filter(isCovered) : [])
        waiter.settle(by, 'an answer to another card covers it');
    }
  }

  private open(request: Request, question: Question, decision: Decision): Pending {
    const card = cardOf(request, question, decision);
    const pending = {
      card,
      latest: { request, question },
      waiters: [],
      approvableUntil: 0,
      gathered: Promise.resolve(),
    };
    this.pending.set(card.digest, pending);
    return pending;
  }

  private async gather(pending: Pending): Promise<void> {
    const { request, question } = pending.latest;
    const facts = await gatherFacts(request, question.target).catch(() => []);
    pending.card.facts = [...(request.doubt ? [request.doubt.message] : []), ...facts];
    this.notify();
  }

  private makeRoom(request: Request, launcher: string, digest: string): void {
    this.dropExpired();
    const own = [...this.pending.values()].filter(({ card }) => card.launcher === launcher);
    for (const { card } of makeRoom(own, request, this.pending.get(digest))) this.pending.delete(card.digest);
  }

  private dropExpired(): void {
    const now = steadyNow();
    for (const [digest, { waiters, approvableUntil }] of this.pending) {
      if (waiters.length === 0 && approvableUntil <= now) this.pending.delete(digest);
    }
  }

  private find(id: string | undefined): Pending | undefined {
    return [...this.pending.values()].find(({ card }) => card.id === id);
  }

  private notify(): void {
    for (const { notify } of this.watchers) notify();
    for (const notify of this.observers) notify();
  }
}

function isAllowedNow({ request, question }: Waiter): boolean {
  const { launchers, store } = request.call.agent;
  return (
    decide(store.policy, { ...question, kind: question.kind ?? launchers.kindOf(question.launcher) }, Date.now())
      .effect === 'allow'
  );
}

function quietKey({ launcher, tool, class: commandClass }: Question): string {
  return `${commandClass} ${tool} ${launcher}`;
}
