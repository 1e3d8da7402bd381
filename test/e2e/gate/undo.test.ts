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
