import { PLACE_FIELDS, type Target } from '../classify/types';
import { projectsIn } from '../secrets/types';
import { DEFAULT_LEVELS, DEFAULT_RULES, MATRIX } from './defaults';
import { narrowed } from './narrowed';
import { matchesPattern } from './pattern';
import { type Decision, EFFECTS, type Level, LEVELS, type Policy, type Question, type Rule } from './types';

type Untargeted = Omit<Question, 'target'>;

export function levelOf(
  policy: Policy,
  question: Pick<Question, 'launcher' | 'kind' | 'tool' | 'ceiling'>,
): Level | null {
  const { kind, ceiling } = question;
  if (!kind) return ceiling === 'deny' ? ceiling : null;
  const levels = policy.launchers[question.launcher]?.levels;
  const level = levels?.[question.tool] ?? levels?.['*'] ?? DEFAULT_LEVELS[kind];
  return ceiling && LEVELS.indexOf(ceiling) < LEVELS.indexOf(level) ? ceiling : level;
}

/** Finding a target can take a call to git, so it is looked for only when it can change the decision. */
export function dependsOnTarget(policy: Policy, question: Untargeted, now: number): boolean {
  return rulesFor(policy, question).some(
    (rule) =>
      fitsCommand(rule, question, now) &&
      (rule.branch ?? rule.secret ?? (rule.offDefaultBranch || PLACE_FIELDS.some((field) => rule[field]))),
  );
}

export function decide(policy: Policy, question: Question, now: number): Decision {
  const level = levelOf(policy, question);
  const effect = MATRIX[question.class][level ?? 'none'];
  const standing = level ? `the ${level} level` : 'a launcher that is not enrolled';
  const byLevel = { effect, level, why: `${standing} gets "${effect}" for ${question.class} commands` };
  if (effect === 'deny') return byLevel;

  let strictest: Decision | undefined;
  for (const rule of rulesFor(policy, question, question.target.repo)) {
    const decision = fitsCommand(rule, question, now) ? applyRule(rule, question, byLevel) : undefined;
    if (decision && (!strictest || EFFECTS.indexOf(decision.effect) > EFFECTS.indexOf(strictest.effect))) {
      strictest = decision;
    }
  }
  return strictest ?? byLevel;
}

function applyRule(rule: Rule, question: Question, { level }: Decision): Decision | undefined {
  const fit = targetFit(rule, question);
  if (fit === 'all' || (fit === 'some' && rule.effect !== 'allow')) {
    const doubted = rule.effect === 'allow' && question.ceiling;
    return doubted ? undefined : { effect: rule.effect, level, rule, why: `rule ${rule.id} says "${rule.effect}"` };
  }
  if (fit === 'maybe' && rule.effect !== 'allow') {
    return { effect: 'ask', level, rule, why: `its target cannot be told, so rule ${rule.id} may apply` };
  }
  return undefined;
}

function fitsCommand(rule: Rule, { command, flags }: Untargeted, now: number): boolean {
  return (
    (rule.command?.every((word, index) => word === command[index]) ?? true) &&
    (rule.flags?.every((flag) => flags.includes(flag)) ?? true) &&
    !rule.withoutFlags?.some((flag) => flags.includes(flag)) &&
    (rule.expiresAt === undefined || Date.parse(rule.expiresAt) > now)
  );
}

function rulesFor(policy: Policy, question: Untargeted, repo?: string): Rule[] {
  // A default rule eases the Trusted level only: a person who lowers their own level means it.
  const defaults = levelOf(policy, question) === 'trusted' ? DEFAULT_RULES : [];
  const within = (rules: readonly Rule[] = []): readonly Rule[] => narrowed(rules, question, repo);
  // The team's come first, so that of two equally strict rules it is the one that is named.
  return within(policy.team?.rules).concat(within(policy.rules), within(defaults));
}

/** How much of what a command acts on lies within a rule, from the worst fit to the best. */
const FITS = ['none', 'maybe', 'some', 'all'] as const;
type Fit = (typeof FITS)[number];

function targetFit(rule: Rule, { target, class: commandClass }: Question): Fit {
  // The broker checks each read against the rules, so only a change with an untold target is in doubt.
  const untold: Fit = commandClass === 'local' || commandClass === 'read' ? 'none' : 'maybe';
  const places = PLACE_FIELDS.map((field): Fit => {
    const [pattern, value] = [rule[field], target[field]];
    if (pattern === undefined) return 'all';
    // A profile or a context that cannot be told may be any.
    if (value === '*') return 'maybe';
    // Any other field is known wherever a tool has one.
    if (value === undefined) return field === 'host' || field === 'repo' ? untold : 'none';
    return matchesPattern(pattern, value) ? 'all' : 'none';
  });
  const fits = [...places, branchFit(rule, target, untold), secretFit(rule, target)];
  return FITS.find((fit) => fits.includes(fit)) ?? 'all';
}

function secretFit({ secret, projects = ['*'] }: Rule, target: Target): Fit {
  if (secret === undefined) return 'all';
  if (!projects.includes('*') && projectsIn(target).some((project) => !projects.includes(project))) return 'none';
  const { secrets = [] } = target;
  const within = secrets.filter((name) => secret.split(',').some((pattern) => matchesPattern(pattern, name)));
  return within.length === 0 ? 'none' : within.length === secrets.length ? 'all' : 'some';
}

function branchFit(rule: Rule, target: Target, untold: Fit): Fit {
  const { branch, offDefaultBranch } = rule;
  if (branch === undefined && !offDefaultBranch) return 'all';
  if (!target.branches?.length) return target.repo === undefined ? untold : 'none';
  if (offDefaultBranch && mayChangeDefaultBranch(target)) return 'none';
  const within = target.branches.filter((name) => matchesPattern(branch ?? '*', name));
  if (within.length > 0) return within.length === target.branches.length ? 'all' : 'some';
  return target.branches.some((name) => name.includes('*')) ? 'maybe' : 'none';
}

/** A harness can edit what its clone takes for the default branch, so the usual names count as well. */
export function mayChangeDefaultBranch({ branches, defaultBranch }: Target): boolean {
  const defaults = ['main', 'master', ...(defaultBranch ? [defaultBranch] : ['trunk', 'develop'])];
  return branches?.some((branch) => defaults.some((name) => matchesPattern(branch, name))) ?? false;
}
