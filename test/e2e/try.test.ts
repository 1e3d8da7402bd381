import { describe, expect, test } from '@jest/globals';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Screen, startKeyring, type World, worlds } from '../rig';

const startWorld = worlds();

async function expectNothingLeft(world: World) {
  expect(readdirSync(world.env.TMPDIR!).filter((name) => name.startsWith('cw-try-'))).toEqual([]);
  expect(await world.system.ok('ps -eo args')).not.toContain(`${world.env.TMPDIR}/cw-try-`);
}

/** A PATH with only these of the world's programs. */
function pathWith(world: World, names: string[]) {
  const dir = world.mkdir('only');
  for (const name of names) symlinkSync(join(world.bin, name), join(dir, name));
  return dir;
}

describe('without a terminal', () => {
  test.each(['new', 'old'] as const)('it plays through with the %s gh, and touches nothing', async (age) => {
    const world = await startWorld({ gh: age, git: age });
    world.login();
    const before = world.snapshot();

    const shown = await world.terminal.ok('cw try');

    expect(shown).toContain('Fix the flaky login test');
    expect(shown).toContain('CW_NO_GATE');
    expect(shown).toContain('Approved. The server has 1 new pull request.');
    expect(shown).toContain('create the release PR');
    expect(world.snapshot()).toEqual(before);
    expect(world.network.proxied).toEqual([]);
    await expectNothingLeft(world);
  });

  test('it uses git where there is no gh, and shows the token only before harden', async () => {
    const world = await startWorld();
    const report = await world.cwJson('try', { env: { PATH: pathWith(world, ['cw', 'node', 'git']) } });
    expect(report).toMatchObject({ tool: 'git', answer: 'approved', created: 1 });
    const withToken = report.transcript.filter(({ stdout, stderr }) => `${stdout}${stderr}`.includes('gho_demo'));
    expect(withToken).toEqual([report.transcript[0]]);
  });

  test('it names the missing tool', async () => {
    const world = await startWorld();
    const outcome = await world.terminal.sh('cw try', { env: { PATH: pathWith(world, ['cw', 'node']) } });
    expect(outcome).toMatchObject({ status: 127, stderr: expect.stringContaining('the tour needs git') });
    await expectNothingLeft(world);
  });

  test.each([true, false])('it plays under a harness, and does not mark it (namespaces: %s)', async (namespaces) => {
    const world = await startWorld(namespaces ? {} : { namespaces });
    const harness = world.harness();
    const limits = () => harness.ok('grep locks /proc/$PPID/limits');
    const before = await limits();
    expect(await world.cwJson('try', { from: harness })).toMatchObject({ answer: 'approved', created: 1 });
    expect(await limits()).toBe(before);
  });

  test("it plays under a marked harness on a hardened machine, past the person's shims and keyring", async () => {
    const world = await startWorld();
    await startKeyring(world);
    world.login();
    await world.harden();
    const harness = await world.enroll(world.harness());
    await harness.ok('gh api user');
    const state = async () => [
      await world.cwJson('audit'),
      await world.terminal.ok('cat ~/.local/share/keyrings/* | cksum'),
    ];
    const before = await state();

    expect(await world.cwJson('try', { from: harness })).toMatchObject({ tool: 'gh', answer: 'approved' });
    expect(await state()).toEqual(before);
  });

  test.each([
    ['SIGINT', 130, '$ gh auth token'],
    ['SIGTERM', 143, '$ cw harden'],
    ['SIGHUP', 129, '$ CW_REASON'],
  ] as const)('it cleans up on %s', async (signal, status, moment) => {
    const world = await startWorld();
    const tour = world.terminal.start(['cw', 'try']);
    await tour.waitForStdout(moment);
    tour.kill(signal, { group: true });
    expect((await tour.done).status).toBe(status);
    await expectNothingLeft(world);
  });

  test('it cleans up when its reader leaves', async () => {
    const world = await startWorld();
    expect(await world.terminal.ok('cw try | head -n 1')).toContain('CmdWarden in a minute');
    await expectNothingLeft(world);
  });
});

describe('in a terminal', () => {
  async function reachCard() {
    const world = await startWorld();
    const screen = await Screen.open(world);
    await screen.type('cw try; echo "ended with $?"');
    await screen.waitFor(/Approve once/i);
    return { world, screen };
  }

  test.each([
    ['Enter', 'Approved. The server has 1 new pull request.'],
    ['Escape', 'Denied. Nothing was sent.'],
  ])('%s answers a real card', async (key, conclusion) => {
    const { world, screen } = await reachCard();
    await screen.pressUntil(key, conclusion);
    await screen.waitFor('ended with 0');
    await expectNothingLeft(world);
  });

  test('Ctrl-C at the card approves nothing, and leaves nothing', async () => {
    const { world, screen } = await reachCard();
    await screen.press('C-c');
    await screen.waitFor(/ended with \d+/);
    expect(await screen.text()).not.toContain('Approved');
    await expectNothingLeft(world);
  });
});
