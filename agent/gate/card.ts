import { randomUUID } from 'node:crypto';
import { boundedTexts } from '../../src/audit/bounded';
import { shorten } from '../../src/audit/redact';
import { sha256 } from '../../src/common/hash';
import type { Card } from '../../src/gate/types';
import { credentialName } from '../../src/logins/login-list';
import { describeSession } from '../../src/policy/session';
import type { Decision, Question } from '../../src/policy/types';
import { type Request, shownAs } from '../pipeline';
import { newId } from '../rules';
import { lastingAnswer } from './always';

/** Cards show their digest, which must not let anyone test guesses at a value. */
const DIGEST_SALT = randomUUID();

/** Like requests have the same digest, and an approval applies to that digest alone. */
export function digestOf(
  { call, args, doubt, administrative, inspection, unshown }: Request,
  question: Question,
): string {
  const { launcher, tool, class: commandClass, command, target } = question;
  // A change's words leave out whether it expires. The exact time differs on each try.
  const terms = administrative && inspection.why.replace(/\d{4}-[\d-]+T[\d:.]+Z/g, '');
  const parts = [launcher, tool, args, call.cwd, commandClass, command, target, doubt?.message, terms, unshown];
  return sha256(JSON.stringify([DIGEST_SALT, ...parts]));
}

/** A session, like a saved rule, would outrank the rule that asked, and a doubt or a change to policy is for one time only. */
export function offersSession(request: Request, decision: Decision): boolean {
  return !request.administrative && !request.doubt && !decision.rule;
}

export function cardOf(request: Request, question: Question, decision: Decision): Card {
  const { call, inspection, doubt } = request;
  const { key, name, kind } = call.caller.launcher;
  const { args, reason } = shownAs(request);
  return boundedTexts<Card>({
    id: newId(),
    digest: digestOf(request, question),
    time: new Date().toISOString(),
    state: 'waiting',
    launcher: key,
    launcherName: name,
    kind,
    tool: request.tool,
    args: shorten(args),
    class: inspection.class,
    why: inspection.why,
    target: question.target,
    cwd: call.cwd,
    credential:
      question.target.secrets?.join(', ') ??
      credentialName(call.agent.store.unlocked?.logins() ?? [], request.tool, question.target),
    reason,
    facts: doubt ? [doubt.message] : [],
    waiting: 0,
    session: offersSession(request, decision) ? describeSession(question) : null,
    always: (offersSession(request, decision) && lastingAnswer(request, question)?.covers) || null,
  });
}
