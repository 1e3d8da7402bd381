import { attempt, CwError } from '../../src/diagnostics/error';
import type { Answer, Card } from '../../src/gate/types';
import { isAlive } from '../../src/platform';
import { decide } from '../../src/policy/decide';
import type { Decision } from '../../src/policy/types';
import type { Desktop } from '../desktop';
import { type Approval, questionOf, type Request } from '../pipeline';
import { newId } from '../rules';
import { lastingAnswer } from './always';
import { cardOf, digestOf } from './card';
import { EarlierAnswers } from './earlier-answers';
import { Grants } from './grants';
import { answerNeedsPasskey, passkeyRefusal, withoutSignedAnswers } from './passkeys';
import { type Asked, Pending, type Waiter } from './pending';
import { startPresence } from './presence';
import { makeRoom } from './room';
import { Surfaces } from './surfaces';

/** Holds commands until a person answers their card, on any surface. */
export class Gate {
  readonly grants = new Grants();
  readonly earlier = new EarlierAnswers(this.grants);
  readonly surfaces: Surfaces;
  /** By digest, oldest first. */
  private readonly pending = new Map<string, Pending>();

  constructor(desktop: Desktop) {
    this.surfaces = new Surfaces(desktop);
  }

  get inUse(): boolean {
    return this.surfaces.hasWatchers || this.cards().length + this.grants.list().length > 0;
  }

  cards(): Card[] {
    return this.live().map(({ shown }) => shown);
  }

  /** The cards, once their facts are in. */
  async wholeCards(): Promise<Card[]> {
    await Promise.all(this.live().map(({ gathered }) => gathered));
    return this.cards();
  }

  /** Whether this process is a shim that waits on that card. */
  isWaiting(pid: number | undefined, id: string | undefined): boolean {
    return this.find(id)?.waiters.some(({ request }) => request.call.caller.chain[0].pid === pid) ?? false;
  }

  /** Whether that card is in a dialog or on its caller's own terminal. */
  isOnScreen(id: string): boolean {
    const pending = this.find(id);
    return Boolean(pending?.dialog ?? pending?.waiters.some(({ inline }) => inline));
  }

  /** Returns once the request may go ahead, or throws its refusal. Either way `approval` then says who decided. */
  async ask(request: Request, decision: Decision, approval: Approval): Promise<void> {
    const question = questionOf(request, approval.target ?? {});
    const given = this.earlier.takeApproval(request, question, decision);
    if (given) return void Object.assign(approval, given);
    approval.by = 'gate';
    const denial = this.earlier.denialOf(question);
    if (denial) throw denial;
    const pending = this.pendingFor({ request, question }, decision);
    const { waiter, outcome } = pending.join({ request, question }, approval);
    this.show(pending, [waiter]);
    return outcome;
  }

  /** `signer` names the passkey whose signature over this answer has been checked. */
  answer(id: string, answer: Answer, digest?: string, signer?: string): Card {
    const pending = this.find(id);
    if (!pending || (digest !== undefined && digest !== pending.card.digest)) {
      throw new CwError('CW_USAGE', `request ${id} was answered, has expired or never was`, 'See `cw requests`.');
    }
    const card = pending.shown;
    if ((answer.choice === 'session' || answer.choice === 'always') && !card[answer.choice]) {
      throw new CwError('CW_USAGE', `request ${id} can only be approved once`, `Run \`cw approve ${id}\`.`);
    }
    if (signer === undefined && answerNeedsPasskey(pending.latest.request, answer.choice)) throw passkeyRefusal(id);
    pending.approvableUntil = 0;
    this.apply(pending, answer, signer === undefined ? '' : `, signed with the passkey "${signer}"`);
    pending.closeDialog();
    // Commands that still wait get a new card, so that one answer cannot be given twice.
    pending.card = { ...pending.card, id: newId() };
    this.show(pending, pending.waiters);
    return card;
  }

  /** After passkeys were tightened, drops the approvals that were given without one. */
  forgetUnsigned(sessionsToo: boolean): void {
    this.earlier.dropPasses();
    this.grants.revoke(() => sessionsToo);
    this.surfaces.notify();
  }

  /** Refuses all that waits, and forgets all that was granted. */
  clear(refusal: CwError): void {
    for (const pending of this.pending.values()) pending.settleAll('gate', refusal);
    this.pending.clear();
    this.forgetUnsigned(true);
  }

  private apply(pending: Pending, answer: Answer, signed: string): void {
    const { request, question } = pending.latest;
    const { process } = request.call.caller.launcher;
    if (answer.choice === 'deny') {
      this.earlier.addDenial(question);
      pending.settleAll('person', new CwError('CW_DENIED', `the person denied request ${pending.card.id}`));
    } else if (answer.choice === 'session' && isAlive(process)) {
      this.grants.add(process, question, answer.length);
      pending.waiters.at(-1)?.settle('person', 'allowed for the session');
      this.release('session', (other) =>
        this.grants.covers(other.request.call.caller.launcher.process, other.question),
      );
    } else if (answer.choice === 'always') {
      lastingAnswer(request, question)?.save();
      pending.settleAll('person', `allowed from now on${signed}`);
      this.release('policy', isAllowedNow);
    } else if (pending.waiters[0]) pending.waiters[0].settle('person', `approved once${signed}`);
    else this.earlier.addPass(pending.card, `approved once${signed}`);
  }

  /** Lets through the other waiting commands that an answer turns out to cover. */
  private release(by: 'session' | 'policy', isCovered: (waiter: Waiter) => boolean): void {
    for (const { card, waiters } of this.pending.values()) {
      for (const waiter of card.session ? waiters.filter(isCovered) : [])
        waiter.settle(by, 'an answer to another card covers it');
    }
  }

  private show(pending: Pending, waiters: readonly Waiter[]): void {
    const { id } = pending.card;
    const { request } = pending.latest;
    // Only the console can reach a passkey.
    const needsPasskey = answerNeedsPasskey(request, 'once');
    const isSummoned = needsPasskey && waiters.length > 0 && this.surfaces.summonConsole(request.call.agent);
    if (!needsPasskey && waiters.some(({ inline }) => !inline) && !pending.dialog && this.surfaces.canShowDialog)
      void this.openDialog(pending);
    const how = needsPasskey ? ' with their passkey, in `cw vault`' : '';
    const notice = `CmdWarden: waiting for the person to approve this${how} (request ${id})\n`;
    for (const waiter of waiters) {
      if (waiter.inline) waiter.request.call.emit({ showCard: id });
      else if (isSummoned || pending.dialog || this.surfaces.showsAllCards) waiter.request.call.emit({ notice });
      else pending.giveUp(waiter, 'CW_NO_GATE');
    }
    this.surfaces.notify();
    startPresence(request.call.agent);
  }

  private async openDialog(pending: Pending): Promise<void> {
    const { signal } = (pending.dialog = new AbortController());
    await pending.gathered;
    const answer = await this.surfaces.showDialog(withoutSignedAnswers(pending.card, pending.latest.request), signal);
    if (signal.aborted) return;
    pending.dialog = undefined;
    const isAnswered = answer && attempt(() => this.answer(pending.card.id, answer));
    if (isAnswered || this.surfaces.showsAllCards) return;
    for (const waiter of pending.waiters) if (!waiter.inline) pending.giveUp(waiter, 'CW_NO_GATE');
  }

  /** The card that like requests have, or a new one. Throws when its launcher has no room for one more. */
  private pendingFor(asked: Asked, decision: Decision): Pending {
    const { request, question } = asked;
    const digest = digestOf(request, question);
    const own = this.live().filter(({ card }) => card.launcher === question.launcher);
    const joined = this.pending.get(digest);
    for (const { card } of makeRoom(own, request, joined)) this.pending.delete(card.digest);
    const pending = joined ?? new Pending(cardOf(request, question, decision), asked, () => this.surfaces.notify());
    this.pending.set(digest, pending);
    return pending;
  }

  private live(): Pending[] {
    for (const [digest, { isExpired }] of this.pending) if (isExpired) this.pending.delete(digest);
    return [...this.pending.values()];
  }

  private find(id: string | undefined): Pending | undefined {
    return this.live().find(({ card }) => card.id === id);
  }
}

function isAllowedNow({ request, question }: Waiter): boolean {
  const { launchers, store } = request.call.agent;
  const kind = question.kind ?? launchers.kindOf(question.launcher);
  return decide(store.policy, { ...question, kind }, Date.now()).effect === 'allow';
}
