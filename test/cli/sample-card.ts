import type { Card } from '../../src/gate/types';

export function sampleCard(changes: Partial<Card> = {}): Card {
  return {
    id: 'k3x9',
    digest: 'digest',
    time: '2027-01-02T03:04:05.000Z',
    state: 'waiting',
    launcher: 'harness:claude-code',
    launcherName: 'Claude Code',
    kind: 'ai-harness',
    tool: 'gh',
    args: ['pr', 'create', '--title', 'Release 1.2'],
    class: 'write',
    why: 'opens a pull request',
    target: { host: 'github.com', repo: 'acme/widgets', branches: ['main'], defaultBranch: 'main' },
    cwd: '/home/me/widgets',
    credential: 'github.com',
    reason: 'create the release PR',
    facts: ['Notifies the reviewers'],
    waiting: 1,
    session: 'writes to acme/widgets',
    always: 'gh pr create in acme/widgets',
    ...changes,
  };
}
