import { expect, test } from '@jest/globals';
import { Screen } from '../../rig';
import { gatedWorlds, refusedWith, requestIdIn } from './setup';

const start = gatedWorlds();

async function approvedOnce(world, launcher, command) {
  await world.terminal.ok(`cw approve ${requestIdIn(await launcher.sh(command))}`);
  return launcher.sh(command);
}

test('it restores a forced branch whose commits the clone never had, after showing its plan', async () => {
  const { world, github, terminal, harness } = await start();
  const repository = github.repository('acme/widgets');
  repository.commit('main', { 'theirs.txt': 'never fetched' });
  const before = repository.refs();
  await approvedOnce(world, harness, 'git push -f origin HEAD:main');
  const forced = repository.refs();
  expect(forced).not.toEqual(before);

  expect(await terminal.ok('cw undo')).toMatch(
    /claude-code pushed to github.com\/acme\/widgets[^]*main +is \w+ +back to \w+[^]*Nothing was changed/,
  );
  expect(await harness.sh('cw undo --yes')).toMatchObject(refusedWith('CW_NO_GATE'));
  expect(repository.refs()).toEqual(forced);

  const screen = await Screen.open(world);
  await screen.type('cw undo');
  await screen.waitFor('Restore them?');
  await screen.type('y');
  await screen.waitFor('Restored main');
  expect(repository.refs()).toEqual(before);
  expect((await terminal.sh('cw undo --yes')).stderr).toContain('no forced push or deletion to undo');
});

test('it restores a deleted branch and tag that the server has since collected', async () => {
  const { world, github, terminal } = await start();
  const repository = github.repository('acme/widgets');
  await terminal.ok('git tag -a v1 -m One && git push -q origin v1');
  const before = repository.refs();
  await approvedOnce(world, terminal, 'git push origin :feature :v1');
  repository.git(['gc', '-q', '--prune=now']);
  await terminal.ok('cw undo --yes');
  expect(repository.refs()).toEqual(before);
  repository.git(['fsck', '--connectivity-only']);
});

test('it refuses when the ref has moved since, and passes over a push that the server refused', async () => {
  const { world, github, terminal } = await start();
  const repository = github.repository('acme/widgets');
  await terminal.ok('git commit -q --amend -m Reworded && git push -q --force-with-lease');
  expect((await approvedOnce(world, terminal, 'git push origin :main')).status).toBe(1);
  repository.commit('feature', { 'later.txt': 'later' });
  const moved = repository.refs();
  expect(await terminal.sh('cw undo --yes')).toMatchObject(refusedWith('CW_MOVED'));
  expect(repository.refs()).toEqual(moved);
});

test('a remote that is a folder has grants and undo like any other', async () => {
  const { world, terminal, harness } = await start();
  await terminal.ok(
    'git init -q --bare ~/"My Disk.git" && git init -q --bare ~/other.git && git remote set-url origin "../My Disk" && ' +
      'git push -q origin HEAD:refs/heads/main HEAD:refs/heads/old && mkdir below',
  );
  await terminal.ok(`cw grant ${harness.key} --repo . --branch 'agent/*' --for 1h`);
  await harness.ok('git -C below push -q origin HEAD:refs/heads/agent/one');
  await harness.ok(['git', 'push', '-q', `file://${world.home}/My%20Disk.git`, 'HEAD:refs/heads/agent/two']);
  for (const elsewhere of ['origin HEAD:refs/heads/next', '~/other.git HEAD:refs/heads/agent/one'])
    expect(await harness.sh(`git push ${elsewhere}`)).toMatchObject(refusedWith('CW_NO_GATE'));

  const refs = () => terminal.ok('git -C ~/"My Disk.git" for-each-ref');
  const before = await refs();
  expect((await approvedOnce(world, harness, 'git push origin +HEAD~1:main :old')).status).toBe(0);
  await terminal.ok('git commit -q --allow-empty -m Next');
  expect((await approvedOnce(world, harness, 'git push -f origin HEAD:agent/one')).status).toBe(0);
  await terminal.ok('git -C ~/"My Disk.git" branch -f agent/one agent/two');
  expect(await harness.sh('cw undo --yes')).toMatchObject(refusedWith('CW_NO_GATE'));
  expect(await terminal.ok('cw undo --yes')).toMatch(/My Disk at[^]*Restored main, old/);
  expect(await refs()).toBe(before);
});

test('it does not take an earlier push for one that went round the broker', async () => {
  const { world, github, terminal } = await start();
  const repository = github.repository('acme/widgets');
  const before = repository.refs();
  await approvedOnce(world, terminal, 'git push origin :feature');
  const deleted = repository.refs();
  world.write('fake-ssh', '#!/bin/sh\nfor last; do :; done\ncd && exec sh -c "git ${last#git-}"\n', 0o755);
  world.env.GIT_SSH = world.path('fake-ssh');
  await terminal.ok('git init -q --bare ~/far.git && git push -q far.example:far.git HEAD:refs/heads/old');
  expect((await approvedOnce(world, terminal, 'git push far.example:far.git :old')).status).toBe(0);

  expect((await terminal.sh('cw undo --yes')).stderr).toMatch(/far.example\/far .*did not pass the broker/);
  expect(repository.refs()).toEqual(deleted);
  await terminal.ok('cw undo --yes');
  expect(repository.refs()).toEqual(before);
});
