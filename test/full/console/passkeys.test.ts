import { beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, Screen, worlds } from '../../rig';
import { armedCard, openConsole, plugInAuthenticator } from './support';

const startWorld = worlds('all');
let { world, harness, page } = {} as Awaited<ReturnType<typeof openConsole>>;
let authenticator: Awaited<ReturnType<typeof plugInAuthenticator>>;

beforeAll(async () => {
  ({ world, harness, page } = await openConsole(await startWorld()));
  authenticator = await plugInAuthenticator(page);
  await page.getByRole('button', { name: 'Add a passkey' }).click();
  await page.getByLabel('Name').fill('Blue key');
  await page.getByRole('button', { name: 'Register' }).click();
  await page.getByRole('switch').waitFor();
});

const approve = async (text) => (await armedCard(page, text)).getByRole('button', { name: 'Approve Once' }).click();
const refused = (code) => ({ status: 77, stderr: expect.stringContaining(code) });
const levels = async () => (await world.cwJson('policy list')).launchers[harness.key].levels;

/** What the page would send, from the page. */
const callFromPage = (method, params) =>
  page.evaluate(
    ([method, params]) =>
      fetch('/api/call', {
        method: 'POST',
        headers: { authorization: `Bearer ${JSON.parse(sessionStorage.session).key}` },
        body: JSON.stringify({ method, params }),
      }).then((response) => response.json()),
    [method, params],
  );

test('a destructive request needs the passkey on every surface', async () => {
  const push = harness.start('git push origin --delete feature');
  const { id, digest } = await world.waitForCard();
  expect(await world.terminal.sh(`cw approve ${id}`)).toMatchObject(refused('CW_PASSKEY'));
  expect((await callFromPage('answer', { id, digest, answer: { choice: 'once' } })).error.code).toBe('CW_PASSKEY');
  const screen = await Screen.open(world);
  await screen.type('cw gate');
  await screen.pressUntil('Enter', /Not answered: .*needs your passkey/);
  await screen.tmux('kill-server');
  expect(world.github.repository('acme/widgets').refs()).toHaveProperty(['refs/heads/feature']);

  await approve('--delete');
  expect((await push.done).status).toBe(0);
  expect(world.github.repository('acme/widgets').refs()).not.toHaveProperty(['refs/heads/feature']);
  expect((await world.cwJson('audit --tool git'))[0].why).toContain('signed with the passkey "Blue key"');
});

test('a signature counts for one answer to one request, once', async () => {
  const reveals = [harness.start('gh auth token'), harness.start('gh auth status --show-token')];
  await page.getByText('1 of 2').waitFor();
  const [one, other] = (await world.cwJson('requests')).map(({ id, digest }) => ({
    id,
    digest,
    answer: { choice: 'once' },
  }));
  const response = await page.evaluate(
    async (options) =>
      (
        await navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) })
      ).toJSON(),
    (await callFromPage('passkeys.challenge', one)).result,
  );
  for (const changed of [other, { ...one, answer: { choice: 'always' } }])
    expect((await callFromPage('passkeys.answer', { ...changed, response })).error.code).toBe('CW_PASSKEY');
  expect((await callFromPage('passkeys.answer', { ...one, response })).result.id).toBe(one.id);
  expect((await callFromPage('passkeys.answer', { ...one, response })).error.code).toBe('CW_PASSKEY');
  await world.terminal.ok(`cw deny ${other.id}`);
  expect((await Promise.all(reveals.map(({ done }) => done))).map(({ status }) => status).sort()).toEqual([0, 77]);
});

test("loosening policy needs the passkey, even in the person's terminal, and tightening does not", async () => {
  await world.terminal.ok(`cw policy set ${harness.key} git deny && cw policy deny gh repo delete`);
  const [rule] = (await world.cwJson('policy list')).rules;
  for (const words of [
    `policy set ${harness.key} git read`,
    `policy remove ${rule.id}`,
    'policy allow gh pr merge',
    'policy enroll --kind terminal --key exe:/usr/bin/other',
    `policy unenroll --key ${harness.key}`,
    `grant ${harness.key} --repo . --branch fix --for 1h`,
    'audit export --off',
    'unharden gh',
  ]) {
    const change = world.terminal.start(`cw ${words}`);
    const [, id] = await change.waitForStderr(/with their passkey.*request (\w+)/);
    await world.terminal.ok(`cw deny ${id}`);
    expect(await change.done).toMatchObject(refused('CW_DENIED'));
  }
  expect(await levels()).toEqual({ git: 'deny' });

  await page.getByLabel('Level of claude-code for git').selectOption('read');
  await approve('policy set');
  await page.getByText('Set claude-code for git to Read').waitFor();
  expect(await levels()).toEqual({ git: 'read' });
});

test('strict mode ends sessions, and makes every approval need the passkey', async () => {
  const first = harness.start('gh issue create -t First -b Body');
  await world.terminal.ok(`cw approve ${(await world.waitForCard()).id} --session`);
  expect((await first.done).status).toBe(0);
  await page.getByRole('switch').click();
  await page.getByText('Strict mode is on').waitFor();

  const second = harness.start('gh issue create -t Second -b Body');
  const card = await world.waitForCard();
  expect(card).toMatchObject({ session: null, passkey: true });
  expect(await world.terminal.sh(`cw approve ${card.id}`)).toMatchObject(refused('CW_PASSKEY'));
  expect((await world.terminal.sh(`cw approve ${card.id} --session`)).status).toBe(2);
  await approve('Second');
  expect((await second.done).status).toBe(0);
});

test('a lost passkey is removed with the passphrase, and by nothing less', async () => {
  await authenticator.forgetAll();
  await page.getByRole('button', { name: 'Remove Blue key' }).click();
  await approve('passkey remove');
  await page.getByText('got no answer from a passkey').waitFor();
  await page.getByRole('button', { name: 'Deny' }).click();

  const reset = (from, input) => from.sh('cw passkey reset --stdin', { input });
  expect(await reset(harness, PASSPHRASE)).toMatchObject(refused('CW_POLICY'));
  expect(await reset(world.terminal, 'wrong')).toMatchObject(refused('CW_PASSPHRASE'));
  expect(await world.cwJson('passkey')).toMatchObject({ strict: true, passkeys: [{ name: 'Blue key' }] });
  expect((await reset(world.terminal, PASSPHRASE)).stdout).toContain('Removed 1 passkey');
  await page.getByText('No passkey yet').waitFor();
  await world.terminal.ok(`cw policy set ${harness.key} gh trusted`);
});
