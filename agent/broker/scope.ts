import type { CommandClass, Target } from '../../src/classify/types';
import { CwError } from '../../src/diagnostics/error';
import { decide, mayChangeDefaultBranch } from '../../src/policy/decide';
import { matchesPattern } from '../../src/policy/pattern';
import { policyRefusal, questionOf, record } from '../pipeline';
import { loginHost } from '../runs/hosts';
import type { Exchange } from './exchange';
import type { Wire } from './wire';

const COVERED: Record<CommandClass, CommandClass[]> = {
  local: ['read'],
  read: ['read'],
  write: ['read', 'write'],
  unknown: ['read', 'write'],
  destructive: ['read', 'write', 'destructive'],
  // A reveal outranks all else in a command, so its approval has to cover the rest of what the card showed.
  reveal: ['read', 'write', 'destructive', 'reveal'],
};

export function covers(approved: CommandClass, wanted: CommandClass): boolean {
  return COVERED[approved].includes(wanted);
}

export function targetOf({ origin, run }: Exchange, { repo, branches }: Wire): Target {
  const defaultBranch = repo === run.target?.repo ? run.target?.defaultBranch : undefined;
  return { host: loginHost(origin.host), repo, branches, defaultBranch };
}

/** Throws unless the request is within what was approved for its run. */
export function checkScope(exchange: Exchange, wire: Wire): void {
  const { agent, run } = exchange;
  const { request } = run;
  const approved = request.inspection.class;
  if (request.administrative) return;
  const target = targetOf(exchange, wire);
  // GraphQL names things by ids, so its target is taken to be the command's.
  const judged = wire.protocol === 'graphql' && target.host === run.target?.host ? run.target : target;
  const asked = wire.class === 'read' || approved === 'local' || approved === 'unknown' ? wire.class : approved;
  const decision = decide(agent.store.policy, { ...questionOf(request, judged ?? target), class: asked }, Date.now());
  if (decision.effect === 'deny') throw policyRefusal(request, decision);
  if (wire.class === 'read' && (!decision.rule || decision.effect === 'allow' || !target.repo)) return;

  const isOwnKind =
    request.tool !== 'git' || wire.protocol === 'git' || wire.class === 'read' || approved === 'unknown';
  const isCovered = covers(approved, wire.class) && isOwnKind;
  if (isCovered && (decision.effect === 'allow' || isWithin(run.target, judged ?? target, wire))) return;
  // What a local or unknown command goes on to do was never on a card, so it stands as a request of its own would.
  if ((approved === 'local' || approved === 'unknown') && decision.effect === 'allow') {
    return record(request, {
      by: 'broker',
      decision: 'allow',
      class: wire.class,
      target,
      why: `${wire.why}; ${decision.why}`,
    });
  }
  const place = (of: Target = {}): string => [of.host, of.repo].filter(Boolean).join('/');
  const refs = run.target?.branches?.length ? ` (${run.target.branches.slice(0, 5).join(', ')})` : '';
  const allowed = `${approved}${run.target?.host ? ` on ${place(run.target)}${refs}` : ''}`;
  const message = `this command was approved as ${allowed}, so its ${wire.class} request to ${place(target)} (${wire.why}) was not sent`;
  throw new CwError('CW_SCOPE', message);
}

function isWithin(approved: Target | undefined, wanted: Target, wire: Wire): boolean {
  if (!approved || (approved.host ?? wanted.host) !== wanted.host) return false;
  if (approved.repo === undefined) return true;
  if (approved.repo !== wanted.repo) return false;
  if (wire.protocol === 'graphql' || !wanted.branches) return true;
  const { branches } = approved;
  if (!branches) return !mayChangeDefaultBranch(wanted);
  return wanted.branches.every((branch) => branches.some((pattern) => matchesPattern(pattern, branch)));
}
