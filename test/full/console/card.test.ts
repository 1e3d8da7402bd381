import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, worlds } from '../../rig';
import { openBrowser } from '../../rig/browser';
import { armedCard, axeFindings, go, openConsole, PAGES } from './support';

const startWorld = worlds('all');
let { world, harness, page, context, faults } = {} as Awaited<ReturnType<typeof openConsole>>;

beforeAll(async () => {
  ({ world, harness, page, context, faults } = await openConsole(await startWorld()));
});
afterEach(() => expect(faults).toEqual([]));

const cardGone = () => page.getByRole('alertdialog').waitFor({ state: 'detached' });

test("a harness's gh pr create goes through a click to the server", async () => {
  const create = harness.start('gh pr create -t Title -b Body', { env: { CW_REASON: 'the tests pass' } });
  const card = await armedCard(page);
  expect(await card.innerText()).toMatch(/gh pr create -t Title[^]*Claude Code[^]*acme\/widgets[^]*the tests pass/);
  expect(await page.title()).toBe('(1) CmdWarden Vault');
  expect(await axeFindings(page)).toEqual([]);
  expect(world.github.pullRequests).toEqual([]);
  await card.getByRole('button', { name: 'Approve Once' }).click();
  expect((await create.done).status).toBe(0);
  expect(world.github.pullRequests).toMatchObject([{ title: 'Title' }]);
  await cardGone();
  expect(await page.title()).toBe('CmdWarden Vault');
});

test('a card is on every page, its text stays text, and Enter approves it', async () => {
  const title = '<img src=x onerror=alert(1)>\u202e';
  const create = harness.start(['gh', 'issue', 'create', '-t', title, '-b', 'Body'], {
    env: { CW_REASON: '<b>now</b>' },
  });
  const card = await armedCard(page);
  for (const name of [...PAGES].reverse()) {
    await go(page, name);
    expect(await card.innerText()).toContain('<img src=x onerror=alert(1)>\\u{202e}');
  }
  expect(await card.locator('img, b').count()).toBe(0);
  await page.keyboard.press('Enter');
  expect((await create.done).status).toBe(0);
});

test('A allows for the chosen time, and Revoke ends that', async () => {
  const create = harness.start('gh issue create -t Session -b Body');
  await (await armedCard(page, 'Session')).getByLabel('Session length').selectOption('10m');
  await page.keyboard.press('a');
  expect((await create.done).status).toBe(0);
  const [{ grantedAt, expiresAt }] = await world.cwJson('policy sessions');
  expect(Date.parse(expiresAt) - Date.parse(grantedAt)).toBe(600_000);
  await page.getByRole('button', { name: 'Revoke' }).click();
  await page.getByText('No session is allowed').waitFor();
  expect(await world.cwJson('policy sessions')).toEqual([]);
});

test('a card takes no keys at first, or from a field, and goes when its command does', async () => {
  const field = page.getByLabel('Command to explain');
  await field.click();
  await page.evaluate(`new MutationObserver((_, observer) => {
    const card = document.querySelector('.card');
    if (!card) return;
    observer.disconnect();
    card.querySelector('.primary').click();
    setTimeout(() => card.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true })));
  }).observe(document.body, { childList: true, subtree: true })`);
  const create = harness.start(['gh', 'issue', 'create', '-t', 'Typing', '-b', 'Body']);
  await armedCard(page, 'Typing');
  await page.keyboard.type('gh api\n');
  await page.getByText('Decision').waitFor();
  expect(await field.inputValue()).toBe('gh api');
  expect(await world.cwJson('requests')).toMatchObject([{ state: 'waiting' }]);
  create.kill('SIGKILL');
  await cardGone();
  await field.blur();
});

test('a card that was answered elsewhere disappears, with its notification', async () => {
  await context.grantPermissions(['notifications']);
  await page.evaluate(`window.notified = []; window.Notification = class extends Notification {
    constructor(title, options) { super(title, options); notified.push(options.body); }
    close() { super.close(); notified.push('closed'); }
  }`);
  const create = harness.start('gh issue create -t Elsewhere -b Body');
  await armedCard(page, 'Elsewhere');
  await world.terminal.ok(`cw approve ${(await world.waitForCard()).id}`);
  await Promise.all([cardGone(), create.done]);
  expect(await page.evaluate('notified')).toEqual(['Claude Code: gh issue create -t Elsewhere -b Body', 'closed']);
});

test('Esc denies', async () => {
  const reveal = harness.start('gh auth token');
  expect(await (await armedCard(page, 'gh auth token')).getByRole('button').allInnerTexts()).toEqual([
    'Deny\nEsc',
    'Approve Once\nEnter',
  ]);
  await page.keyboard.press('Escape');
  expect(await reveal.done).toMatchObject({ status: 77, stdout: '', stderr: expect.stringContaining('CW_DENIED') });
});

test("a harness's own browser is refused, and the link still serves the person", async () => {
  const link = await world.terminal.ok('cw vault --no-open');
  const thief = await openBrowser(world, { from: harness });
  await thief.page.goto(link);
  await thief.page.getByRole('heading', { name: /may not use CmdWarden Vault/ }).waitFor();
  await thief.browser.close();
  for (const heading of ['Launchers', 'This link has been used']) {
    const tab = await context.newPage();
    await tab.goto(link);
    await tab.getByRole('heading', { name: heading }).waitFor();
    await tab.close();
  }
});

test('a page that loses the agent says so, and reconnects', async () => {
  await page.reload();
  await page.getByText('Vault unlocked').waitFor();
  await world.terminal.ok('cw agent stop');
  await page.getByText('The connection to the agent is lost').waitFor();
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await page.getByText('Vault unlocked').waitFor();
  const create = harness.start('gh issue create -t Again -b Body');
  await (await armedCard(page, 'Again')).getByRole('button', { name: 'Approve Once' }).click();
  expect((await create.done).status).toBe(0);
});

test('a page does not take another program on its port for the agent', async () => {
  await world.terminal.ok('cw agent stop');
  await page.getByText('The connection to the agent is lost').waitFor();
  const answer = `(_, response) => response.end('{"proof":"guess","cards":[]}\\n')`;
  harness.start([
    process.execPath,
    '-e',
    `http.createServer(${answer}).listen(${new URL(page.url()).port}, '127.0.0.1')`,
  ]);
  await page.getByRole('heading', { name: /Another program answers/ }).waitFor();
  expect(await page.getByRole('navigation').count()).toBe(0);
});
