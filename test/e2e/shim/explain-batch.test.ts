import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { worlds } from '../../rig';
import { tools } from '../../rig/tools';

const startWorld = worlds();

test('the lines of cw explain --stdin share what git says of one place, and the next call asks again', async () => {
  const world = await startWorld();
  world.login();
  await world.clone();
  rmSync(world.real.git);
  world.write(world.real.git, `#!/bin/sh\necho "$*" >> ${world.path('git.log')}\nexec ${tools.git} "$@"\n`, 0o755);
  await world.harden();
  const repos = async (commands) => {
    const input = commands.map((words) => `${JSON.stringify(words)}\n`).join('');
    const lines = (await world.terminal.ok('cw explain --stdin', { input })).split('\n');
    return lines.map((line) => JSON.parse(line).target.repo);
  };
  const push = ['git', 'push', 'origin', 'feature'];
  const elsewhere = ['git', '-c', 'remote.origin.pushurl=https://github.com/acme/other', ...push.slice(1)];

  world.write('git.log', '');
  expect(await repos([push, elsewhere, push, push])).toEqual(
    ['widgets', 'other', 'widgets', 'widgets'].map((name) => `acme/${name}`),
  );
  expect(world.read('git.log').match(/for-each-ref/g)).toHaveLength(2);

  await world.terminal.ok('git remote set-url origin https://github.com/acme/moved');
  expect(await repos([push])).toEqual(['acme/moved']);
});
