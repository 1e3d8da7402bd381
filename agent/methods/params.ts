import { COMMAND_CLASSES, PLACE_FIELDS } from '../../src/classify/types';
import { SESSION_LENGTHS } from '../../src/gate/types';
import { EFFECTS, LAUNCHER_KINDS, LEVELS } from '../../src/policy/types';
import type { CoreMethod } from '../call';
import { build, type Check, count, flag, listOf, none, oneOf, shape, text, time, words } from './checks';

const kind = oneOf(LAUNCHER_KINDS);
const commandClass = oneOf(COMMAND_CLASSES);

export const CORE_CHECKS: Record<CoreMethod, Check> = {
  run: shape({ tool: text, args: words }),
  credential: shape({ action: text, input: text }),
  helper: shape({ tool: text, args: words, input: text }),
  status: none,
  stop: none,
  upgrade: build,
  whoami: none,
  explain: shape({ commands: listOf(words) }, { key: text }),
  unlock: shape({}, { passphrase: text }),
  lock: none,
  harden: shape(
    { tools: words, keepLogin: flag, build },
    { passphrases: (value) => words(Object.values(value ?? {})) },
  ),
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
      ...Object.fromEntries(PLACE_FIELDS.map((field) => [field, text])),
      secret: text,
      projects: words,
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
    {
      limit: count,
      launcher: text,
      tool: text,
      class: commandClass,
      decision: text,
      since: text,
      search: text,
      by: text,
      before: count,
    },
  ),
  'audit.verify': none,
  health: none,
  repair: none,
};
