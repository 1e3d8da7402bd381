import type { CommandClass } from '../classify/types';
import type { Effect, LauncherKind, Level, Policy, Rule } from './types';

export const DEFAULT_LEVELS: Record<LauncherKind, Level> = { terminal: 'trusted', 'ai-harness': 'read', app: 'read' };

export const MATRIX: Record<CommandClass, Record<Level | 'none', Effect>> = {
  local: { deny: 'allow', read: 'allow', trusted: 'allow', full: 'allow', none: 'allow' },
  read: { deny: 'deny', read: 'allow', trusted: 'allow', full: 'allow', none: 'ask' },
  write: { deny: 'deny', read: 'ask', trusted: 'allow', full: 'allow', none: 'ask' },
  destructive: { deny: 'deny', read: 'ask', trusted: 'ask', full: 'allow', none: 'ask' },
  reveal: { deny: 'deny', read: 'ask', trusted: 'ask', full: 'allow', none: 'ask' },
  unknown: { deny: 'deny', read: 'ask', trusted: 'ask', full: 'allow', none: 'ask' },
};

export const DEFAULT_RULES: Rule[] = [
  {
    // Rewriting one's own branch after a rebase is routine, and the lease protects what others have pushed to it.
    id: 'default-lease',
    effect: 'allow',
    kind: 'terminal',
    tool: 'git',
    command: ['push'],
    flags: ['force-with-lease'],
    withoutFlags: ['force', 'delete', 'prune', 'mirror'],
    classes: ['destructive'],
    offDefaultBranch: true,
  },
  { id: 'default-inject', effect: 'allow', kind: 'terminal', tool: 'inject', classes: ['unknown'] },
];

export function emptyPolicy(): Policy {
  return { version: 1, launchers: {}, rules: [], pins: {} };
}
