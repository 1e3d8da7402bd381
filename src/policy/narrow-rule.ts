import { decidingFlags } from '../classify/packs';
import { PLACE_FIELDS } from '../classify/types';
import { projectsIn } from '../secrets/types';
import { mayChangeDefaultBranch } from './decide';
import type { Question, RuleTerms } from './types';

/** The rule that allows commands like this one from this launcher, and nothing riskier. Undefined if there is none. */
export function narrowRule({
  launcher,
  tool,
  command,
  class: commandClass,
  flags,
  target,
}: Question): RuleTerms | undefined {
  const { repo, branches = [] } = target;
  const place = Object.fromEntries(
    PLACE_FIELDS.filter((field) => target[field]).map((field) => [field, target[field]]),
  );
  if (command.length === 0 || [launcher, ...Object.values(place)].some((part) => part?.includes('*'))) return undefined;
  const rule: RuleTerms = { effect: 'allow', launcher, tool, command, classes: [commandClass], ...place };
  if (target.secrets) Object.assign(rule, { secret: target.secrets.join(), projects: projectsIn(target) });
  const [branch, ...others] = branches;
  const only = others.length === 0 && !branch?.includes('*') ? branch : undefined;
  if (commandClass === 'destructive' && (repo === undefined || (branch && !only))) return undefined;
  if (commandClass === 'destructive' || commandClass === 'reveal') {
    const deciding = decidingFlags(tool, command);
    const [used, unused] = [true, false].map((wanted) => deciding.filter((flag) => flags.includes(flag) === wanted));
    return {
      ...rule,
      branch: only,
      flags: used?.length ? used : undefined,
      withoutFlags: unused?.length ? unused : undefined,
    };
  }
  if (!branch) return rule;
  return mayChangeDefaultBranch(target) ? { ...rule, branch: only } : { ...rule, offDefaultBranch: true };
}
