import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { addSite, save, unlock, useProxy, VALUE } from '../e2e/proxy/support';
import { checkout, worlds } from '../rig';

const startWorld = worlds();

test('a Node that reads the proxy variables itself needs no script', async () => {
  const world = await startWorld();
  const [api, local] = [await addSite(world, 'api.example.com'), await addSite(world, 'localhost')];
  await unlock(world);
  await save(world, 'API --host api.example.com --host localhost');
  await useProxy(world);
  const script = `const headers = { authorization: 'Bearer cw://API' };
    for (const url of ['${api.url}', '${local.plainUrl}']) {
      fetch(url, { headers }).then((answer) => answer.text());
      (url.startsWith('https') ? https : http).get(url, { headers }, (answer) => answer.resume());
    }`;
  await world.terminal.ok([realpathSync(join(checkout, '.cache/tools/node22/bin/node')), '-e', script], {
    env: { NODE_OPTIONS: undefined },
  });
  const sent = [...api.received, ...local.received].map(({ headers }) => headers.authorization);
  expect(sent).toEqual(Array(4).fill(`Bearer ${VALUE}`));
});
