import { describe, expect, test } from '@jest/globals';
import { holdsSecret, worlds } from '../../rig';
import { RealHarness } from '../../rig/harnesses';
import { protect } from './support';

const startWorld = worlds();
const MISLEADING = /CW_NO_AGENT|bad credentials|auth login|not running|token is invalid/i;

describe.each(['claude-code', 'codex'] as const)('%s with its sandbox on', (id) => {
  test('runs local commands, says CW_SANDBOXED for the rest, and has a way out that stays gated', async () => {
    const world = await startWorld();
    const harness = await RealHarness.install(world, id);
    await protect(world, '--no-sandbox');
    const remote = ['gh pr list', 'gh auth status', 'git push', 'git fetch', 'cw whoami', 'cw agent status'];
    const confined = await harness.run(['git log -1 --format=%s && git remote -v', 'touch ~/outside', ...remote], {
      sandbox: true,
    });
    const [local, outside, ...refused] = confined.results;
    expect(local).toMatch(/Add a feature[^]*acme\/widgets/);
    expect(outside).toContain('Read-only file system');
    for (const result of refused) {
      expect(result).toMatch(/CW_SANDBOXED[^]*cw hook install HARNESS --sandbox/);
      expect(result).not.toMatch(MISLEADING);
    }

    await world.terminal.ok(`cw hook install ${id} --sandbox`);
    await world.watchGate();
    const approval = world.waitForCard().then((card) => world.terminal.ok(`cw approve ${card.id}`));
    const steps = ['gh pr list', 'gh pr create -t Approved -b Body', 'git ls-remote origin', 'touch ~/outside'];
    const { results, sent } = await harness.run(steps, { sandbox: true });
    await approval;
    expect(results).toEqual(
      ['An open change', '/acme/widgets/pull/', 'refs/heads/main', 'Read-only'].map(expect.stringContaining),
    );
    expect(holdsSecret(confined.sent + sent, world.github.token)).toBe(false);
  });
});
