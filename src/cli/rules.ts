import { Flags, type Interfaces } from '@oclif/core';
import { COMMAND_CLASSES } from '../classify/types';
import { CwError } from '../diagnostics/error';
import { describeRule } from '../policy/describe-rule';
import { type Effect, LAUNCHER_KINDS, type Rule, type RuleTerms } from '../policy/types';
import { CwCommand, word } from './command';
import { durationMs } from './duration';
import { done, hint, localTime } from './format';

const list = { multiple: true, multipleNonGreedy: true, delimiter: ',' } as const;

const RULE_FLAGS = {
  key: Flags.string({ description: 'Only this launcher, as `cw whoami` names it; * is a wildcard', helpValue: 'KEY' }),
  kind: Flags.option({ description: 'Only launchers of this kind', options: LAUNCHER_KINDS })(),
  class: Flags.option({ description: 'Only commands of these classes', options: COMMAND_CLASSES, ...list })(),
  flag: Flags.string({ description: 'Only with all of these long flags in effect', helpValue: 'NAME', ...list }),
  'without-flag': Flags.string({ description: 'Only with none of these long flags', helpValue: 'NAME', ...list }),
  host: Flags.string({ description: 'Only on this host', helpValue: 'GLOB' }),
  repo: Flags.string({ description: 'Only in this repository, such as acme/*', helpValue: 'GLOB' }),
  branch: Flags.string({ description: 'Only for this branch, such as feature/*', helpValue: 'GLOB' }),
  profile: Flags.string({ description: 'Only in this AWS profile or Azure subscription', helpValue: 'GLOB' }),
  context: Flags.string({ description: 'Only in this kubectl or docker context', helpValue: 'GLOB' }),
  path: Flags.string({ description: 'Only proxied requests for this path, such as /v1/*', helpValue: 'GLOB' }),
  secret: Flags.string({ description: 'Only with these named secrets', helpValue: 'GLOB', ...list }),
  'any-project': Flags.boolean({
    description: "Allow those names in every project, and not only in this folder's",
    dependsOn: ['secret'],
  }),
  'off-default-branch': Flags.boolean({ description: 'Only when the default branch does not change' }),
  for: Flags.string({ description: 'End the rule after this long, such as 30m, 2h or 7d', helpValue: 'DURATION' }),
};

type RuleFlags = Partial<Interfaces.InferredFlags<typeof RULE_FLAGS>>;

export function ruleTerms(effect: Effect, [tool, ...command]: string[], flags: RuleFlags, now = Date.now()): RuleTerms {
  // An unset shell variable must not widen a rule to everything.
  if ([tool, ...command, ...Object.values(flags).flat()].includes('')) {
    throw new CwError('CW_USAGE', 'a word or value of the rule is empty', 'Give it a value, or leave it out.');
  }
  const flag = command.find((word) => word.startsWith('-'));
  if (flag && tool !== 'inject')
    throw new CwError('CW_USAGE', `${flag} is not a command word`, 'Name a flag by its long name: --flag force');
  const bare = (names?: string[]): string[] | undefined => names?.map((name) => name.replace(/^--/, ''));
  return {
    effect,
    launcher: flags.key,
    kind: flags.kind,
    tool: tool === '*' ? undefined : tool,
    command: command.length > 0 ? command : undefined,
    flags: bare(flags.flag),
    withoutFlags: bare(flags['without-flag']),
    classes: flags.class,
    host: flags.host?.toLowerCase(),
    repo: flags.repo?.toLowerCase(),
    branch: flags.branch,
    profile: flags.profile,
    context: flags.context,
    path: flags.path,
    secret: flags.secret?.join(),
    projects: flags['any-project'] ? ['*'] : undefined,
    offDefaultBranch: flags['off-default-branch'],
    expiresAt: flags.for === undefined ? undefined : new Date(now + durationMs(flags.for)).toISOString(),
  };
}

export function describeRuleWithEnd(rule: RuleTerms): string {
  return describeRule(rule) + (rule.expiresAt ? ` until ${localTime(rule.expiresAt)}` : '');
}

/** `cw policy allow`, `ask` and `deny`, which differ only in their effect. */
export abstract class RuleCommand extends CwCommand {
  static override usage = '<%= command.id %> TOOL [WORD...] [FLAGS]';
  static override strict = false;
  static override args = { tool: word("The tool, or '*' for all, then any leading words of its command") };
  static override flags = RULE_FLAGS;

  protected abstract readonly effect: Effect;

  async run(): Promise<Rule> {
    const { argv, flags } = await this.parse(RuleCommand);
    const rule = await this.call('policy.addRule', ruleTerms(this.effect, argv as string[], flags));
    this.print(
      done(`Added a rule: ${rule.effect} ${describeRuleWithEnd(rule)}`),
      hint(`Undo: cw policy remove ${rule.id}`),
    );
    return rule;
  }
}
