import { rmSync } from 'node:fs';
import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { holdsSecret, worlds } from '../../rig';
import { axeFindings, go, openConsole, PAGES } from './support';

const VALUE = 'fake-value-0123456789';
const startWorld = worlds('all');
let { world, harness, page, faults } = {} as Awaited<ReturnType<typeof openConsole>>;
const hosts = new Set<string>();

beforeAll(async () => {
  ({ world, harness, page, faults } = await openConsole(await startWorld()));
  page.on('request', (request) => hosts.add(new URL(request.url()).hostname));
  await page.reload();
});
afterEach(() => expect(faults).toEqual([]));

const click = (name: string) => page.getByRole('button', { name, exact: true }).click();
const field = (label: string) => page.getByLabel(label, { exact: true });
const row = (text: string | RegExp) => page.getByRole('row').filter({ hasText: text });

async function expectAccessible() {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await axeFindings(page)).toEqual([]);
  }
}

/** The note that a screen reader gives for the field that is wrong. */
async function errorAt(label: string) {
  const wrong = field(label).and(page.locator('[aria-invalid=true]:focus'));
  return page.locator(`[id="${await wrong.getAttribute('aria-describedby')}"]`).innerText();
}

test('the keyboard reaches every page, none has a serious axe finding, and nothing comes from outside', async () => {
  await page.getByRole('link', { name: PAGES[0] }).focus();
  for (const name of PAGES.slice(1)) {
    await page.keyboard.press('Tab');
    expect(await page.locator(':focus').innerText()).toBe(name);
  }
  await page.keyboard.press('Enter');
  await page.locator('h1:focus', { hasText: 'Doctor' }).waitFor();
  for (const name of PAGES) {
    await go(page, name);
    await expectAccessible();
  }
  expect([...hosts]).toEqual(['localhost']);
});

test('Secret Gates edits levels and rules, follows the command line, and explains', async () => {
  await go(page, 'Secret Gates');
  await field('Command to explain').fill('gh pr merge 1');
  await page.getByText('the read level gets "ask"').waitFor();
  await field('Level of claude-code for gh').selectOption('trusted');
  await page.getByText('the trusted level gets "allow"').waitFor();
  expect((await world.cwJson('explain -- gh pr merge 1', { from: harness })).decision).toBe('allow');

  await click('Add a rule');
  await field('Effect').selectOption('deny');
  await field('Command').fill('gh pr merge');
  await field('Branch').fill('no good');
  await click('Save rule');
  expect(await errorAt('Branch')).toContain('not a pattern');
  expect(await field('Command').inputValue()).toBe('gh pr merge');
  await expectAccessible();
  await field('Branch').fill('');
  await page.keyboard.press('Enter');
  await page.getByText('says "deny"').waitFor();
  const [rule] = (await world.cwJson('policy list')).rules;
  expect(rule).toMatchObject({ effect: 'deny', command: ['pr', 'merge'] });
  await world.terminal.ok(`cw policy remove ${rule.id}`);
  await row('gh pr merge').waitFor({ state: 'detached' });
});

test("Secret Gates lists a team's rules, which it cannot remove", async () => {
  await world.system.ok("ssh-keygen -q -t ed25519 -N '' -f ~/lead");
  const text = `version: 1\nsigners:\n  - ${world.read('lead.pub')}rules:\n  - { name: a, effect: deny, tool: az }\n`;
  const signature = await world.system.ok('ssh-keygen -q -Y sign -f ~/lead -n cmdwarden-policy', { input: text });
  const files = { 'cmdwarden.yaml': text, 'cmdwarden.yaml.sig': `${signature}\n` };
  world.github.addRepository('acme/policy').commit('main', files);
  await world.terminal.ok(`cw policy sync ${world.github.cloneUrl('acme/policy')}`);
  await go(page, 'Secret Gates');
  await row('Team').waitFor();
  expect(await row('Team').innerText()).toMatch(/Deny\s+az\b/);
  expect(await row('Team').getByRole('button').count()).toBe(0);
  await world.terminal.ok('cw policy sync --off');
});

test('Secrets adds, binds, replaces and deletes, and no value comes back', async () => {
  const answers: Promise<string>[] = [];
  page.on('response', (response) => response.url().endsWith('/call') && answers.push(response.text().catch(() => '')));
  await go(page, 'Secrets');
  await click('Add a secret');
  await field('Name').fill('API KEY');
  await field('Value').fill(`${VALUE}\nsecond line`);
  await click('Save');
  expect(await errorAt('Name')).toContain('letters, digits and underscores');
  await field('Name').fill('API_KEY');
  await click('Save');
  await row(/API_KEY.*Never/).waitFor();
  expect(await world.terminal.ok(`cw inject +API_KEY -- sh -c 'echo "$API_KEY" | wc -l'`)).toBe('2');
  await row('API_KEY').locator('time').waitFor();

  await click('Bind API_KEY to hosts');
  await field('Hosts').fill('api.example.com/v1');
  await click('Save');
  expect(await errorAt('Hosts')).toContain('is not a host');
  await field('Hosts').fill('api.example.com');
  await click('Save');
  await row('api.example.com').locator('time').waitFor();
  await click('Replace API_KEY');
  await field('Value').fill(`${VALUE}-new`);
  await page.keyboard.press('Enter');
  await page.getByText('Replaced API_KEY').waitFor();
  await world.terminal.ok(`cw inject +API_KEY -- sh -c 'case $API_KEY in *-new) ;; *) exit 1; esac'`);
  expect(await world.cwJson('secrets')).toMatchObject([{ name: 'API_KEY', hosts: ['api.example.com'] }]);
  await expectAccessible();
  expect(holdsSecret((await Promise.all(answers)).join() + (await page.content()), VALUE)).toBe(false);

  await click('Delete API_KEY');
  expect(await world.cwJson('secrets')).toHaveLength(1);
  await click('Delete API_KEY');
  await page.getByText('No secrets yet').waitFor();
});

test('Secret Usage is live, and searches, filters, details and exports the log', async () => {
  await go(page, 'Secret Usage');
  await harness.ok('gh pr list --head needle', { env: { CW_REASON: '=HYPERLINK("x")<i>' } });
  await world.terminal.ok('cw policy deny gh issue list');
  await harness.sh('gh issue list');
  await page.getByRole('img', { name: /Last 24 hours: .* 1 denied/ }).waitFor();
  await field('Filter by decision').selectOption('Denied');
  await row('Allowed').first().waitFor({ state: 'detached' });
  expect(await page.locator('.entry').allInnerTexts()).toEqual([expect.stringContaining('gh issue list')]);
  await field('Filter by decision').selectOption('');
  await field('Search the log').fill('NEEDLE');
  await row('gh issue list').first().waitFor({ state: 'detached' });
  await page.getByRole('button', { name: /needle/ }).press('Enter');
  expect(await page.locator('.detail').innerText()).toMatch(/=HYPERLINK\("x"\)<i>\s+Process chain\s+cli[^]*gh/);
  await expectAccessible();

  // The browser saves files in the world's own file system, so the test reads what it was given to save.
  await page.evaluate(
    '{ const make = URL.createObjectURL; URL.createObjectURL = (blob) => make((window.saved = blob)); }',
  );
  const exported = async (format: string) => {
    const [download] = await Promise.all([page.waitForEvent('download'), click(`Export ${format}`)]);
    expect(download.suggestedFilename()).toBe(`cmdwarden-audit.${format.toLowerCase()}`);
    return page.evaluate<string>('saved.text()');
  };
  expect(JSON.parse(await exported('JSON'))).toEqual(await world.cwJson('audit --search needle'));
  expect((await exported('CSV')).split('\r\n')[1]).toContain(`"'=HYPERLINK(""x"")<i>"`);
});

test('Detectors finds a secret without showing it, and its fix moves it into the vault', async () => {
  const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  world.write('widgets/.env', `DEPLOY_TOKEN=${token}\n`);
  await go(page, 'Detectors');
  await page.getByText('DEPLOY_TOKEN', { exact: true }).waitFor();
  expect(holdsSecret(await page.content(), token)).toBe(false);
  await expectAccessible();
  await click('Fix ~/widgets/.env:1');
  await page.getByText('Nothing to fix').waitFor();
  expect(world.read('widgets/.env')).toContain('cw://DEPLOY_TOKEN');
});

test('Hardened Tools shows each pin and credential, and unhardens and hardens', async () => {
  await go(page, 'Hardened Tools');
  await row(/^gh.*tester on github.com.*Sealed/).waitFor();
  await click('Unharden gh');
  await click('Unharden gh');
  await page.getByRole('button', { name: 'Harden gh', exact: true }).waitFor();
  expect(world.read('.config/gh/hosts.yml')).toContain(world.github.token);
  await click('Harden gh');
  await page.getByText(/moved .* into the vault/i).waitFor();
  expect(world.filesHolding(world.github.token)).toEqual([]);
  await expectAccessible();
  await harness.ok('gh api user');
});

test('Doctor shows a problem, and fixes it', async () => {
  rmSync(`${world.paths.bin}/gh`);
  await go(page, 'Doctor');
  await page.getByText(/missing or replaced .*: gh/).waitFor();
  await expectAccessible();
  await click('Fix shims');
  await page.getByRole('heading', { name: 'No problems found' }).waitFor();
  expect(await world.terminal.ok('command -v gh')).toBe(`${world.paths.bin}/gh`);
});
