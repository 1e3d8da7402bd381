import { describe, expect, test } from '@jest/globals';
import { worlds } from '../rig';

const startWorld = worlds();

describe.each(['new', 'old'] as const)('with the %s gh and git', (age) => {
  test('the person works as before, and a harness is gated', async () => {
    const world = await startWorld({ gh: age, git: age });
    const { github, terminal } = world;
    world.login();
    await world.clone();
    const before = world.snapshot(['.cmdwarden', 'widgets', '.local', '.cache']);
    await world.harden();
    expect(world.filesHolding(github.token)).toEqual([]);

    github.addPullRequest({ repo: 'acme/widgets', title: 'An older change', headRefName: 'older' });
    expect(await terminal.ok('gh pr list')).toContain('An older change');
    await terminal.ok('git push -u origin feature');
    expect(await terminal.ok('gh pr create -t First -b Body')).toContain('/pull/');

    const harness = world.harness();
    expect(await world.cwJson('whoami', { from: harness })).toMatchObject({ key: 'harness:claude-code', kind: null });
    await world.watchGate();
    const enrolling = harness.start('cw policy enroll --kind ai-harness');
    await terminal.ok(`cw approve ${(await world.waitForCard()).id}`);
    expect((await enrolling.done).status).toBe(0);
    const quiet = await harness.sh(
      'gh pr list && git fetch -q && git switch -qc release && git commit -q --allow-empty -m Release',
    );
    expect(quiet).toMatchObject({ status: 0, stderr: '' });
    await terminal.ok('git push -u origin release');

    const create = harness.start('gh pr create -t Release -b Body', { env: { CW_REASON: 'create the release PR' } });
    const card = await world.waitForCard();
    expect(card).toMatchObject({ class: 'write', reason: 'create the release PR', target: { repo: 'acme/widgets' } });
    await create.waitForStderr('waiting');
    expect(github.pullRequests).toHaveLength(2);
    await terminal.ok(`cw approve ${card.id}`);
    expect((await create.done).status).toBe(0);
    expect(github.pullRequests).toHaveLength(3);

    const rows = await world.cwJson('audit');
    expect(rows.filter(({ by, tool }) => by === 'person' && tool !== 'cw')).toMatchObject([
      { launcher: harness.key, tool: 'gh', class: 'write', decision: 'allow', reason: 'create the release PR' },
    ]);
    await terminal.ok('cw audit verify');

    await terminal.ok('cw unharden gh git');
    expect(world.snapshot(['.cmdwarden', 'widgets', '.local', '.cache'])).toEqual(before);
    expect(await terminal.ok([world.real.gh, 'auth', 'token'])).toBe(github.token);
  });
});
