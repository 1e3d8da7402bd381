import { createServer } from 'node:http';
import { expect, test } from '@jest/globals';
import { worlds } from '../rig';
import { openBrowser } from '../rig/browser';

const startWorld = worlds();

test("the rig's browser reaches a server in its world", async () => {
  const world = await startWorld();
  const port = await world.listen(createServer((_, response) => response.end('<h1>Inside</h1>')));
  const { page } = await openBrowser(world);
  await page.goto(`http://127.0.0.1:${port}/`);
  expect(await page.textContent('body')).toContain('Inside');
});
