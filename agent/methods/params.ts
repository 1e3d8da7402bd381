import { COMMAND_CLASSES } from '../../src/classify/types';
import { SESSION_LENGTHS } from '../../src/gate/types';
import { EFFECTS, LAUNCHER_KINDS, LEVELS } from '../../src/policy/types';
import type { Handlers } from '../call';

// A schema library would add more to the agent's start and memory than all of its own code does.
type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === 'string';
const time: Check = (value) => text(value) && !Number.isNaN(Date.parse(value as string));
const flag: Check = (value) => typeof value === 'boolean';
const count: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const oneOf =
  (options: readonly unknown[]): Check =>
  (value) =>
    options.includes(value);
const listOf =
  (item: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(item);
const words = listOf(text);

/** An object with all of `required`, any of `optional`, and nothing else. */
function shape(required: Record<string, Check>, optional: Record<string, Check> = {}): Check {
  const known = new Map(Object.entries({ ...optional, ...required }));
  return (value) =>
    typeof value === 'object' &&
    value !== null &&
    Object.keys(required).every((name) => name in value) &&
    Object.entries(value).every(([name, field]) => known.get(name)?.(field));
}

const none = shape({});
const build = shape({ dir: text, node: text });
const kind = oneOf(LAUNCHER_KINDS);
const commandClass = oneOf(COMMAND_CLASSES);

const CHECKS: Record<keyof Handlers, Check> = {
  run: shape({ tool: text, args: words }),
  credential: shape({ action: text, input: text }),
  status: none,
  stop: none,
  upgrade: build,
  whoami: none,
  explain: shape({ commands: listOf(words) }, { key: text }),
  unlock: shape({}, { passphrase: text }),
  lock: none,
  harden: shape({ tools: words, keepLogin: flag, build }),
  unharden: shape({ tools: words, build }),
  'policy.list': none,
  'policy.enroll': shape({ kind }, { key: text, passphrase: text }),
  'policy.unenroll': shape({}, { key: text }),
  'policy.set': shape({ key: text, tool: text, level: oneOf(LEVELS) }),
  'policy.addRule': shape(
    { effect: oneOf(EFFECTS) },
    {
      launcher: text,
      kind,
      tool: text,
      command: words,
      flags: words,
      withoutFlags: words,
      classes: listOf(commandClass),
      host: text,
      repo: text,
      branch: text,
      offDefaultBranch: flag,
      expiresAt: time,
    },
  ),
  'policy.removeRule': shape({ id: text }),
  'policy.suggest': none,
  grant: shape({ key: text, folder: text, branch: text, expiresAt: time }),
  me: shape({}, { passphrase: text }),
  undo: shape({}, { confirm: text }),
  'sessions.list': none,
  'sessions.revoke': shape({}, { id: text }),
  requests: none,
  answer: shape(
    {
      id: text,
      answer: shape({ choice: oneOf(['deny', 'once', 'session', 'always']) }, { length: oneOf(SESSION_LENGTHS) }),
    },
    { digest: text },
  ),
  watch: shape({}, { id: text }),
  audit: shape(
    {},
    { limit: count, launcher: text, tool: text, class: commandClass, decision: text, since: text, search: text },
  ),
  'audit.verify': none,
  health: none,
  repair: none,
};

export function hasValidParams(method: keyof Handlers, params: unknown): boolean {
  return CHECKS[method](params);
}
