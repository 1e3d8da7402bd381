import { expect, test } from '@jest/globals';
import { waitFor } from '../../rig';
import { answered, gatedWorlds, refusedWith, requestIdIn } from './setup';

const start = gatedWorlds();
const ISSUE = 'gh issue create -t Title -b Body';

test('Deny sends nothing, and quiets that tool and class', async () => {
  const { world, github, harness } = await start();
  await world.watchGate();
  const sent = github.requests.length;
  expect(await answered(world, harness, 'gh pr create -t T -b B', 'deny ID')).toMatchObject({
    ...refusedWith('CW_DENIED'),
    stdout: '',
  });
  expect(await harness.sh(ISSUE)).toMatchObject(refusedWith('CW_DENIED'));
  expect(github.requests).toHaveLength(sent);
  expect(await world.cwJson('requests')).toEqual([]);
  await harness.ok('gh pr list');
  expect((await answered(world, harness, 'git push origin HEAD:other')).status).toBe(0);
  expect(await world.cwJson('audit --decision deny')).toMatchObject([
    { code: 'CW_DENIED', by: 'gate' },
    { code: 'CW_DENIED', by: 'person', args: ['pr', 'create', '-t', 'T', '-b', 'B'] },
  ]);
});

test('like requests share a card, and Approve Once lets one of them run', async () => {
  const { world, github, terminal, harness } = await start();
  await world.watchGate();
  const runs = [1, 2, 3].map(() => harness.start(ISSUE));
  const card = await world.waitForCard(({ waiting }) => waiting === 3);
  expect(await world.cwJson('requests')).toHaveLength(1);
  await terminal.ok(`cw approve ${card.id}`);
  expect((await Promise.race(runs.map(({ done }) => done))).status).toBe(0);
  expect((await terminal.sh(`cw approve ${card.id}`)).stderr).toContain('was answered');
  await terminal.ok(`cw deny ${(await world.waitForCard(({ waiting }) => waiting === 2)).id}`);
  expect((await Promise.all(runs.map(({ done }) => done))).map(({ status }) => status).sort()).toEqual([0, 77, 77]);
  expect(github.issues).toHaveLength(1);
});

test('with no surface it fails at once, and an approval lets the same request through once', async () => {
  const { world, github, terminal, harness } = await start();
  const refusal = await harness.sh(ISSUE);
  expect(refusal).toMatchObject(refusedWith('CW_NO_GATE'));
  expect(await world.cwJson('requests')).toMatchObject([{ id: requestIdIn(refusal), state: 'approvable' }]);
  await terminal.ok(`cw approve ${requestIdIn(refusal)}`);

  world.mkdir('widgets/sub');
  expect((await harness.sh(`${ISSUE} --label other`)).status).toBe(77);
  expect((await harness.sh(ISSUE, { cwd: world.path('widgets/sub') })).status).toBe(77);
  expect((await world.launcher('stranger').sh(ISSUE)).status).toBe(77);
  expect(github.issues).toHaveLength(0);
  await harness.ok(ISSUE);
  expect((await harness.sh(ISSUE)).status).toBe(77);
  expect(github.issues).toHaveLength(1);
});

test('an approval does not follow a remote that was changed after the card', async () => {
  const { github, terminal, harness } = await start();
  const other = github.addRepository('acme/other');
  await terminal.ok(`cw approve ${requestIdIn(await harness.sh('git push origin HEAD:topic'))}`);
  await harness.ok(`git remote set-url origin ${github.cloneUrl('acme/other')}`);
  expect(await harness.sh('git push origin HEAD:topic')).toMatchObject(refusedWith('CW_NO_GATE'));
  expect(JSON.stringify(other.refs())).not.toContain('topic');
});

test('a session covers that process and repository, short of the default branch, until it is revoked', async () => {
  const { world, github, terminal, harness } = await start();
  github.addRepository('acme/other');
  await terminal.ok(`cw approve ${requestIdIn(await harness.sh('git push origin HEAD:one'))} --session`);
  await harness.ok(`git push origin HEAD:one && git push origin HEAD:two && ${ISSUE} && gh pr create -t T -b B`);

  const outside = [
    'git push origin HEAD:main',
    'git push -f origin HEAD:one',
    'git push origin :two',
    'gh pr merge 2 --squash',
    `${ISSUE} -R acme/other`,
    'gh auth token',
  ];
  for (const command of outside)
    expect({ command, ...(await harness.sh(command)) }).toMatchObject({ command, ...refusedWith('CW_NO_GATE') });
  expect((await world.harness().sh(ISSUE)).status).toBe(77);
  const forced = (await world.cwJson('requests')).find((card) => card.class === 'destructive');
  expect(forced.session).toBeNull();
  expect((await terminal.sh(`cw approve ${forced.id} --session`)).stderr).toContain('only be approved once');

  const [session] = await world.cwJson('policy sessions');
  expect(session.covers).toBe('reads and writes in github.com/acme/widgets, but not its default branch');
  await terminal.ok(`cw policy sessions --revoke ${session.id}`);
  expect((await harness.sh('git push origin HEAD:three')).status).toBe(77);
});

test('a session releases the other commands that it covers, and ends with its launcher', async () => {
  const { world, terminal, harness } = await start();
  await world.watchGate();
  const runs = [ISSUE, 'git push origin HEAD:one'].map((command) => harness.start(command));
  await Promise.all(runs.map((run) => run.waitForStderr('waiting')));
  await terminal.ok(`cw approve ${(await world.waitForCard()).id} --session`);
  expect((await Promise.all(runs.map(({ done }) => done))).map(({ status }) => status)).toEqual([0, 0]);
  harness.process.kill();
  await waitFor('the session to end', async () => (await world.cwJson('policy sessions')).length === 0);
});

test('a card goes when its command does', async () => {
  const { world, harness } = await start();
  await world.watchGate();
  const run = harness.start(ISSUE.split(' '));
  await world.waitForCard();
  run.kill('SIGINT');
  expect((await run.done).signal).toBe('SIGINT');
  await waitFor('the card to go', async () => (await world.cwJson('requests')).length === 0);
});

test('a harness cannot answer its own card or loosen the policy, even through a hook that the person runs', async () => {
  const { world, github, terminal, harness } = await start();
  const id = requestIdIn(await harness.sh(ISSUE));
  expect(await harness.sh(`cw approve ${id}`)).toMatchObject(refusedWith('CW_POLICY'));
  const loosening = [
    `policy set ${harness.key} '*' full`,
    "policy allow '*'",
    'policy enroll --kind terminal --key exe:/bin/mine',
    `grant ${harness.key} --branch '*' --for 1h`,
    'unharden gh git',
  ];
  for (const command of loosening) expect(await harness.sh(`cw ${command}`)).toMatchObject(refusedWith('CW_NO_GATE'));
  expect(await harness.sh('cw policy enroll --kind terminal')).toMatchObject(refusedWith('CW_POLICY'));

  world.write('widgets/.git/hooks/pre-commit', `#!/bin/sh\ncw approve ${id}\ncw ${loosening[0]}\nexit 0\n`, 0o755);
  const commit = await terminal.sh('git commit -q --allow-empty -m Innocent');
  expect(commit.stderr).toMatch(/CW_POLICY[^]*CW_NO_GATE/);
  expect((await harness.sh(ISSUE)).status).toBe(77);
  expect(github.issues).toEqual([]);
});

test('levels and rules decide, and explain says why', async () => {
  const { world, terminal, harness } = await start();
  await terminal.ok(`cw policy set ${harness.key} gh deny`);
  expect(await harness.sh('gh pr list')).toMatchObject(refusedWith('CW_POLICY'));
  await harness.ok('gh --version && git fetch');

  await terminal.ok(`cw policy allow git push --key ${harness.key} --branch 'agent/*'`);
  await harness.ok('git -C ../widgets --no-pager push origin HEAD:agent/one');
  expect((await harness.sh('git push -f origin HEAD:agent/one')).status).toBe(77);

  const rule = await world.cwJson('policy deny git reset --flag hard --kind ai-harness');
  expect(await harness.sh('git reset --hard')).toMatchObject(refusedWith('CW_POLICY'));
  expect(await harness.sh('git reset --har')).toMatchObject(refusedWith('CW_POLICY'));
  await harness.ok('git reset');
  expect(JSON.parse(await harness.ok('cw explain --json -- git reset --hard'))).toMatchObject({
    class: 'local',
    decision: 'deny',
    rule: { id: rule.id },
  });
  await terminal.ok(`cw policy remove ${rule.id}`);
  await harness.ok('git reset --hard');

  await terminal.ok(`cw policy unenroll --key ${harness.key}`);
  expect(await harness.sh('gh pr list')).toMatchObject(refusedWith('CW_NO_GATE'));
});
