import { matchesPattern } from './pattern';
import type { Question, Rule } from './types';

type Asker = Pick<Question, 'launcher' | 'kind' | 'tool' | 'class'>;

const MAX_KEPT = 256;
/** A list is frozen once it is here. A new policy has a new list, and so starts with nothing kept. */
const kept = new WeakMap<readonly Rule[], Map<string, readonly Rule[]>>();

/** A long policy is mostly about other launchers and repositories. These are the rest, in order. No `repo` is any. */
export function narrowed(rules: readonly Rule[], asker: Asker, repo = '*'): readonly Rule[] {
  if (rules.length === 0) return rules;
  const { launcher, kind, tool, class: commandClass } = asker;
  const key = JSON.stringify([launcher, kind, tool, commandClass, repo]);
  const lists = kept.get(rules) ?? new Map<string, readonly Rule[]>();
  const known = lists.get(key);
  if (known) return known;
  const list = rules.filter(
    (rule) =>
      (rule.tool === undefined || rule.tool === tool) &&
      // Only a rule that names a command or the class reaches local commands.
      (rule.classes?.includes(commandClass) ?? (commandClass !== 'local' || rule.command !== undefined)) &&
      (rule.kind === undefined || rule.kind === kind) &&
      (rule.launcher === undefined || matchesPattern(rule.launcher, launcher)) &&
      (rule.repo === undefined || repo === '*' || matchesPattern(rule.repo, repo)),
  );
  if (lists.size >= MAX_KEPT) lists.clear();
  kept.set(Object.freeze(rules), lists.set(key, list));
  return list;
}
