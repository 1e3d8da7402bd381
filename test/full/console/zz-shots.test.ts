import { test } from '@jest/globals';
import { worlds } from '../../rig';
import { openConsole, go, PAGES, armedCard, axeFindings, plugInAuthenticator } from './support';
const startWorld = worlds();
test('shots', async () => {
  const { world, harness, page, faults } = await openConsole(await startWorld());
  const shot = async (name) => {
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `/tmp/console-shots/${name}-${colorScheme}.png` });
      const f = await axeFindings(page);
      if (f.length) faults.push(name + colorScheme + f.join('\n').slice(0, 600));
    }
  };
  for (const name of PAGES) {
    await go(page, name);
    await shot('empty-' + name.replace(' ', ''));
  }
  await harness.ok('gh pr list; gh api user; git fetch');
  await go(page, 'Secret Gates');
  const c = harness.start('gh pr create -t "Add a feature" -b "Ready for review"', {
    env: { CW_REASON: 'The tests pass, so I am opening the pull request you asked for.' },
  });
  await armedCard(page);
  await shot('card');
  await page.keyboard.press('a');
  await c.done;
  const d = harness.start('git push --force origin HEAD~1:feature', {
    env: { CW_REASON: 'Dropping the last commit.' },
  });
  await armedCard(page);
  await shot('card2');
  await page.keyboard.press('Escape');
  await d.done;
  await world.terminal.ok(
    `cw policy deny git push --branch main --kind ai-harness; cw policy allow gh pr comment --repo 'acme/*' --for 2h; echo sk-fake-0123456789 | cw save OPENAI_API_KEY --host api.openai.com; echo fake-0123456789 | cw save DATABASE_URL --project .; rm ~/.cmdwarden/bin/cmdwarden`,
  );
  world.write('widgets/.env', 'STRIPE_SECRET_KEY=sk_live_' + '4eC39HqLyjWDarjtT1zdp7dc\n');
  world.write('.bash_history', 'export GH_TOKEN=ghp_' + 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8\n');
  await plugInAuthenticator(page);
  await page.getByRole('button', { name: 'Add a passkey' }).click();
  await page.keyboard.press('Enter');
  await page.getByRole('switch').waitFor();
  await page.getByLabel('Command to explain').fill('git push --force origin main');
  await page.getByRole('button', { name: 'Add a rule' }).click();
  await page.getByLabel('Command', { exact: true }).fill('gh nope');
  await page.keyboard.press('Enter');
  await page.locator('.error').waitFor();
  await page.setViewportSize({ width: 1280, height: 1600 });
  await shot('full-SecretGates');
  await page.setViewportSize({ width: 1280, height: 800 });
  for (const name of PAGES.slice(1)) {
    await go(page, name);
    if (name === 'Secret Usage') await page.getByRole('button', { name: /git push --force/ }).click();
    if (name === 'Secrets') await page.getByRole('button', { name: 'Add a secret' }).click();
    await page.setViewportSize({ width: 1280, height: name === 'Secret Usage' ? 1100 : 800 });
    await shot('full-' + name.replace(' ', ''));
  }
  await page.setViewportSize({ width: 600, height: 900 });
  await go(page, 'Secret Gates');
  const e = world.terminal.start('gh auth token');
  await armedCard(page);
  await shot('narrow');
  console.log(faults.join('\n'));
}, 400000);
