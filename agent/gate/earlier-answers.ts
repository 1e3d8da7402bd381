import { CwError } from '../../src/diagnostics/error';
import { steadyNow } from '../../src/gate/clock';
import type { Decision, Question } from '../../src/policy/types';
import { type Approval, questionOf, type Request } from '../pipeline';
import { digestOf, offersSession } from './card';
import type { Grants } from './grants';
import { APPROVABLE_MS } from './pending';

const QUIET_MS = 2 * 60_000;

/** What the person has said already, and that settles a request without a card. */
export class EarlierAnswers {
  /** Approvals given after the command gave up, by digest. */
  private readonly passes = new Map<string, { id: string; why: string; until: number }>();
  private readonly quietUntil = new Map<string, number>();

  constructor(private readonly grants: Grants) {}

  get hasDenials(): boolean {
    return [...this.quietUntil.values()].some((until) => until > steadyNow());
  }

  addPass({ id, digest }: { id: string; digest: string }, why: string): void {
    this.passes.set(digest, { id, why, until: steadyNow() + APPROVABLE_MS });
  }

  dropPasses(): void {
    this.passes.clear();
  }

  addDenial(question: Question): void {
    // A person who backs out of their own command means to type a better one.
    if (question.kind !== 'terminal') this.quietUntil.set(quietKey(question), steadyNow() + QUIET_MS);
  }

  /** By a session grant, or by a pass, which is then used up. */
  takeApproval(request: Request, question: Question, decision: Decision): Approval | undefined {
    const approval = this.approvalOf(request, question, decision);
    if (approval?.by !== 'session') this.passes.delete(digestOf(request, question));
    return approval;
  }

  denialOf(question: Question): CwError | undefined {
    if ((this.quietUntil.get(quietKey(question)) ?? 0) <= steadyNow()) return undefined;
    const message = `the person has just denied a ${question.class} ${question.tool} command from here`;
    return new CwError('CW_DENIED', message);
  }

  /** The refusal that the gate would give without a card, for the hook. It uses up no pass. */
  async standingDenial(request: Request, decision: Decision): Promise<CwError | undefined> {
    const denial = this.denialOf(questionOf(request, {}));
    if (!denial) return undefined;
    const question = questionOf(request, await request.inspection.target());
    return this.approvalOf(request, question, decision) ? undefined : denial;
  }

  private approvalOf(request: Request, question: Question, decision: Decision): Approval | undefined {
    if (offersSession(request, decision) && this.grants.covers(request.call.caller.launcher.process, question))
      return { by: 'session', why: 'a session grant covers it' };
    const pass = this.passes.get(digestOf(request, question));
    return pass && pass.until > steadyNow() ? { by: 'person', why: pass.why, request: pass.id } : undefined;
  }
}

function quietKey({ launcher, tool, class: commandClass }: Question): string {
  return `${commandClass} ${tool} ${launcher}`;
}
