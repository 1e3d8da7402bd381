import type { RuleTerms } from './types';

/** What a rule matches, as a phrase: `git push (write) on acme/* by any ai-harness`. */
export function describeRule(rule: RuleTerms): string {
  const dashed = (names: string[] = []): string => names.map((name) => `--${name}`).join(' ');
  const place = [rule.host, rule.repo].filter(Boolean).join('/');
  return [
    rule.tool ?? 'any tool',
    rule.command?.join(' '),
    dashed(rule.flags),
    rule.withoutFlags?.length && `without ${dashed(rule.withoutFlags)}`,
    rule.classes && `(${rule.classes.join(', ')})`,
    place && `on ${place}`,
    rule.path && `at ${rule.path}`,
    rule.profile && `in the profile ${rule.profile}`,
    rule.context && `in the context ${rule.context}`,
    rule.secret && `with ${rule.secret}`,
    rule.projects?.length && `of ${rule.projects.includes('*') ? 'any project' : rule.projects.join(' or ')}`,
    rule.script && `while its script is ${rule.script.slice(0, 12)}`,
    rule.branch && `to ${rule.branch}`,
    rule.offDefaultBranch && 'off the default branch',
    rule.launcher && `by ${rule.launcher}`,
    rule.kind && (rule.launcher ? `as ${rule.kind}` : `by any ${rule.kind}`),
  ]
    .filter(Boolean)
    .join(' ');
}

/** The words after `cw policy` that add this rule, less its expiry. */
export function ruleArguments(rule: RuleTerms): string[] {
  const options = {
    key: rule.launcher,
    kind: rule.kind,
    class: rule.classes?.join(),
    flag: rule.flags?.join(),
    'without-flag': rule.withoutFlags?.join(),
    host: rule.host,
    repo: rule.repo,
    path: rule.path,
    profile: rule.profile,
    context: rule.context,
    secret: rule.secret,
    branch: rule.branch,
  };
  return [
    rule.effect,
    rule.tool ?? '*',
    ...(rule.command ?? []),
    ...Object.entries(options).flatMap(([name, value]) => (value ? [`--${name}`, value] : [])),
    ...(rule.projects?.includes('*') ? ['--any-project'] : []),
    ...(rule.offDefaultBranch ? ['--off-default-branch'] : []),
  ];
}
