import { decidingFlags } from '../classify/packs';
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
  const { host, repo, branches = [] } = target;
  if (command.length === 0 || [launcher, host, repo].some((part) => part?.includes('*'))) return undefined;
  const rule: RuleTerms = { effect: 'allow', launcher, tool, command, classes: [commandClass], host, repo };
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
