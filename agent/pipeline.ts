import { boundedEntry } from '../src/audit/bounded';
import { hideFlagValue, reasonOf, redactText, shorten } from '../src/audit/redact';
import type { AuditEntry } from '../src/audit/types';
import { type Inspection, plainInspection } from '../src/classify/inspect';
import type { Target } from '../src/classify/types';
import { attempt, CwError, toCwError } from '../src/diagnostics/error';
import { decide, dependsOnTarget, levelOf } from '../src/policy/decide';
import type { Decision, Question } from '../src/policy/types';
import type { Call } from './call';
import { changeNeedsPasskey } from './gate/passkeys';
import { checkCanaries } from './canary/alarms';

/** Anything that needs a decision: a shim's command, a credential helper's call, a change to policy or the vault. */
export interface Request {
  call: Call;
  tool: string;
  args: string[];
  inspection: Inspection;
  /** It changes the policy or the vault, which levels and rules have no say in. */
  administrative?: boolean;
  /** Whether that change lets more through, and so needs a passkey. By default, each change to policy does. */
  loosens?: boolean;
  /** Values that no card may show, but that an approval is bound to. */
  unshown?: string[];
  /** Asks even where policy allows, and is the refusal when nobody can be asked. */
  doubt?: CwError;
}

export interface Approval {
  by: AuditEntry['by'];
  why: string;
  /** What was approved, when the approval depends on it. */
  target?: Target;
  request?: string;
}

/** decide -> [ask] -> audit. Throws the refusal, which is audited too. */
export async function authorize(request: Request): Promise<Approval> {
  const { agent } = request.call;
  const approval: Approval = { by: 'policy', why: '' };
  try {
    const obstacle = request.inspection.class === 'local' ? undefined : agent.store.obstacle;
    if (obstacle) throw obstacle;
    checkCanaries(request);
    const { decision, target } = await decisionFor(request);
    Object.assign(approval, { why: decision.why, target });
    if (decision.effect === 'deny') throw policyRefusal(request, decision);
    if (decision.effect === 'ask' || request.doubt) {
      approval.target = await request.inspection.target();
      await agent.gate.ask(request, decision, approval);
      checkCanaries(request);
    } else if (request.inspection.class === 'local' && !decision.rule) return approval;
    // A push's target is at hand already, and the log should say where it went.
    else if (request.inspection.command[0] === 'push') approval.target ??= await request.inspection.target();
  } catch (error) {
    recordRefusal(request, approval, toCwError(error));
    throw error;
  }
  record(request, { ...approval, decision: 'allow' });
  return approval;
}

export function policyRefusal({ tool, inspection, call }: Request, { why }: Decision): CwError {
  const command = [tool, ...inspection.command].join(' ');
  return new CwError('CW_POLICY', `${call.caller.launcher.name} may not run \`${command}\`: ${why}`);
}

/** What policy says, without asking anyone. */
export async function decisionFor(request: Request): Promise<{ decision: Decision; target?: Target }> {
  if (request.administrative && request.call.account)
    return {
      decision: { effect: 'deny', level: null, why: 'a sandbox account never changes the policy or the vault' },
    };
  if (changeNeedsPasskey(request)) return { decision: { effect: 'ask', level: null, why: 'it needs a passkey' } };
  if (request.administrative) {
    const decision: Decision = isPersonsOwnCommand(request.call)
      ? { effect: 'allow', level: null, why: 'an enrolled terminal may change the policy and the vault' }
      : { effect: 'ask', level: null, why: 'only an enrolled terminal may change the policy or the vault unasked' };
    return { decision };
  }
  const { policy } = request.call.agent.store;
  const question = questionOf(request, {});
  const now = Date.now();
  const target = dependsOnTarget(policy, question, now) ? await request.inspection.target() : undefined;
  return { decision: decide(policy, { ...question, target: target ?? {} }, now), target };
}

export function questionOf({ call, tool, inspection }: Request, target: Target): Question {
  const { agent, caller } = call;
  const { key, kind, host } = caller.launcher;
  const hostLevel = host && levelOf(agent.store.policy, { launcher: host, kind: agent.launchers.kindOf(host), tool });
  const ceiling = hostLevel === 'deny' ? 'deny' : caller.doubted ? 'read' : undefined;
  const { command, flags } = inspection;
  return { launcher: key, kind, ceiling, tool, class: inspection.class, command, flags, target };
}

/** A harness can write a hook or a makefile that the person later runs, so those do not speak for the person. */
export function isPersonsOwnCommand({ caller: { chain, launcher } }: Call): boolean {
  const between = chain.slice(1, chain.indexOf(launcher.process));
  return (
    launcher.kind === 'terminal' && !between.some(({ program }) => /^(git(-.+)?|gh|g?make|just)$/.test(program.name))
  );
}

/** The command and the caller's reason as they may be shown and stored. */
export function shownAs({ call, args, inspection }: Request): { args: string[]; reason: string | null } {
  const secrets = call.agent.store.unlocked?.secrets();
  const given = inspection.secrets ?? [];
  return {
    args: args.map((arg) => redactText(hideFlagValue(arg, given), secrets, given)),
    reason: reasonOf(call.env.CW_REASON, secrets, given),
  };
}

export function record(request: Request, outcome: Approval & Pick<AuditEntry, 'decision'> & Partial<AuditEntry>): void {
  const { call, tool, inspection } = request;
  const { chain, launcher } = call.caller;
  const { args, reason } = shownAs(request);
  const entry: AuditEntry = {
    launcher: launcher.key,
    kind: launcher.kind,
    chain: shorten(chain.slice(1, chain.indexOf(launcher.process) + 1).map(({ program }) => program.name)),
    tool,
    args: shorten(args),
    class: inspection.class,
    command: inspection.class === 'unknown' ? undefined : inspection.command,
    flags: outcome.by === 'person' ? inspection.flags : undefined,
    reason,
    cwd: call.cwd,
    ...outcome,
  };
  call.agent.audit.append(boundedEntry(entry));
  call.agent.chores.wake();
}

/** Returns the refusal, which stands even when its row cannot be written. */
export function recordRefusal(
  request: Request,
  about: Omit<Approval, 'why'> & Partial<AuditEntry>,
  refusal: CwError,
): CwError {
  attempt(() => record(request, { ...about, decision: 'deny', code: refusal.code, why: refusal.message }));
  return refusal;
}

/** A change to the policy or the vault, described by the `cw` command that makes it. */
export function administrativeRequest(call: Call, args: string[], why: string, reveals = false): Request {
  const inspection = plainInspection(reveals ? 'reveal' : 'write', args.slice(0, args[0] === 'policy' ? 2 : 1), why);
  return { call, tool: 'cw', args, inspection, administrative: true };
}
