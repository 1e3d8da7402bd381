import type { CommandClass, Target } from '../../src/classify/types';
import { CwError } from '../../src/diagnostics/error';
import { commandLine } from '../../src/diagnostics/printable';
import { decide, mayChangeDefaultBranch } from '../../src/policy/decide';
import { matchesPattern } from '../../src/policy/pattern';
import type { Question } from '../../src/policy/types';
import { isPersonsOwnCommand, policyRefusal, questionOf, record } from '../pipeline';
import { loginHost } from '../runs/hosts';
import { isPolicyFetch } from '../runs/runs';
import type { Exchange } from './exchange';
import { deletesOwnDraft, formerName } from './trail';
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
export function checkScope(exchange: Exchange, sent: Wire): void {
  const { agent, run } = exchange;
  const { request } = run;
  const approved = request.inspection.class;
  if (request.administrative) return;
  const wire: Wire = deletesOwnDraft(exchange) ? { ...sent, class: 'write' } : sent;
  const named = targetOf(exchange, wire);
  if (wire.class === 'read' && isPolicyFetch(run, named)) return;
  // GraphQL names things by ids, so its target is taken to be the command's.
  const target =
    wire.protocol === 'graphql' && run.target && run.target.host === named.host
      ? run.target
      : targetOf(exchange, { ...wire, repo: formerName(exchange, wire) ?? wire.repo });
  const ask = (about: Partial<Question>) =>
    decide(agent.store.policy, { ...questionOf(request, target), class: wire.class, ...about }, Date.now());
  // What a local or unknown command goes on to do was never on a card, so it stands as a request of its own would.
  const standsAlone = approved === 'local' || approved === 'unknown';
  const itself = ask({ target: wire.protocol === 'graphql' ? target : named });
  const decision = ask(wire.class === 'read' || standsAlone ? {} : { class: approved });
  // A rule about `git push` holds for a push that an alias, a hook or gh makes.
  const isOtherPush = wire.push && !isCommand(exchange, 'git push');
  const asPush = isOtherPush ? [ask({ tool: 'git', command: ['push'], flags: [], target: named })] : [];
  const denial = [decision, itself, ...asPush].find(({ effect }) => effect === 'deny');
  if (denial) throw policyRefusal(request, denial);
  if (wire.class === 'read' && (!decision.rule || decision.effect === 'allow' || !named.repo)) return;

  const isOwnKind =
    request.tool !== 'git' || wire.protocol === 'git' || wire.class === 'read' || approved === 'unknown';
  const isCovered = covers(approved, wire.class) && isOwnKind;
  if (isCovered && (decision.effect === 'allow' || isWithin(run.target, target, wire))) return;
  const allow = (why: string): void =>
    record(request, { by: 'broker', decision: 'allow', class: wire.class, target: named, why: `${wire.why}; ${why}` });
  if (standsAlone && decision.effect === 'allow') return allow(decision.why);

  const deletesMerged = isCommand(exchange, 'gh pr merge') && exchange.incoming.method === 'DELETE' && wire.branches;
  // gh's own process deletes a branch only after it has asked, and here it was the person who answered.
  const personChose = deletesMerged && exchange.pid === run.process.pid && isPersonsOwnCommand(request.call);
  if (personChose && (!itself.rule || itself.effect === 'allow') && !mayChangeDefaultBranch(named)) {
    return allow('the person told gh to delete the merged branch');
  }
  const place = (of: Target = {}): string => [of.host, of.repo].filter(Boolean).join('/');
  const refs = run.target?.branches?.length ? ` (${run.target.branches.slice(0, 5).join(', ')})` : '';
  const allowed = `${approved}${run.target?.host ? ` on ${place(run.target)}${refs}` : ''}`;
  const message = `this command was approved as ${allowed}, so its ${wire.class} request to ${place(named)} (${wire.why}) was not sent`;
  throw new CwError('CW_SCOPE', message, deletesMerged ? deletionFix(named) : undefined);
}

function isCommand({ run: { request } }: Exchange, words: string): boolean {
  return [request.tool, ...request.inspection.command].join(' ') === words;
}

function deletionFix({ host, repo, branches = [] }: Target): string {
  const path = `repos/${repo ?? '{owner}/{repo}'}/git/refs/heads/${branches[0]}`;
  const command = commandLine(['gh', 'api', '--hostname', host ?? '', '-X', 'DELETE', path]);
  return `The merge is not affected. To delete the branch, run \`${command}\`, which is decided by itself.`;
}

function isWithin(approved: Target | undefined, wanted: Target, wire: Wire): boolean {
  if (!approved || (approved.host !== undefined && loginHost(approved.host) !== wanted.host)) return false;
  if (approved.repo === undefined) return true;
  if (approved.repo !== wanted.repo) return false;
  if (wire.protocol === 'graphql' || !wanted.branches) return true;
  const { branches } = approved;
  if (!branches) return !mayChangeDefaultBranch(wanted);
  return wanted.branches.every((branch) => branches.some((pattern) => matchesPattern(pattern, branch)));
}
