import { beforeAll, expect, test } from '@jest/globals';
import { type World, type WorldLauncher, worlds } from '../rig';

const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;

beforeAll(async () => {
  world = await startWorld();
  await world.harden('git');
  harness = await world.enroll(world.harness());
});

async function approveRefused(command: string, input?: string) {
  const { stderr } = await harness.sh(command, { input });
  await world.terminal.ok(/cw approve \w+/.exec(stderr)![0]);
}

test.each([
  ['cw save ASKED', (value: string) => value],
  ['cw scan -', (value: string) => `DB_PASSWORD=${value}\n`],
])('an approval of %s holds for the value that was sent, and no other', async (command, inputOf) => {
  await approveRefused(command, inputOf('q8Zr2LmX0vTn5KdWb7Yc'));
  expect((await harness.sh(command, { input: inputOf('z1Yx7WvU3tSr9QpO5nMl') })).status).toBe(77);
  expect((await harness.sh(command, { input: inputOf('q8Zr2LmX0vTn5KdWb7Yc') })).status).toBe(0);
});

test('an approval of cw save --generate holds for the next try, and for no chosen value', async () => {
  await approveRefused('cw save MADE --generate');
  expect((await harness.sh('cw save MADE', { input: 'a chosen value' })).status).toBe(77);
  await harness.ok('cw save MADE --generate');
  await world.terminal.ok(['cw', 'inject', '+MADE', '--', 'sh', '-c', 'test ${#MADE} = 64']);
});

test("a rule allows a secret's name in its own project, and forbids it in all", async () => {
  const [toy, bank] = ['toy', 'bank'].map((name) => world.mkdir(name));
  for (const cwd of [toy, bank]) await world.terminal.ok('cw save KEY --generate --project .', { cwd });
  const use = async (cwd: string) => (await harness.sh('cw inject +KEY -- true', { cwd })).stderr.match(/CW_\w+|$/)![0];
  const uses = async () => [await use(toy), await use(bank)];

  expect(await world.terminal.ok('cw policy allow inject true --secret KEY', { cwd: toy })).toContain(`KEY of ${toy}`);
  expect(await uses()).toEqual(['', 'CW_NO_GATE']);
  await world.terminal.ok('cw policy allow inject true --secret KEY --any-project', { cwd: toy });
  expect(await uses()).toEqual(['', '']);
  await world.terminal.ok('cw policy deny inject --secret KEY', { cwd: toy });
  expect(await uses()).toEqual(['CW_POLICY', 'CW_POLICY']);
});
