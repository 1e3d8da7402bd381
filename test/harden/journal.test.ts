import * as fs from 'node:fs';
import { expect, jest, test } from '@jest/globals';

// Every durable write ends in a rename. Once they run out, the disk is as a kill or a full disk would leave it.
let renamesLeft = Infinity;
jest.unstable_mockModule('node:fs', () => ({
  ...fs,
  renameSync(from, to) {
    if (renamesLeft-- <= 0) throw Object.assign(new Error('no space left'), { code: 'ENOSPC' });
    fs.renameSync(from, to);
  },
}));
const { journalProblem, repairJournal } = await import('../../src/harden/journal');
const { HOSTS, hostsWith, put, scratch, script } = await import('./scratch');

const TOOLS = ['gh', 'git'];
const LOGINS = ['gh https://tester@github.com* gho_one', 'git https://u@git.example* pw_two'];

/** With small stand-ins for the programs, since this hardens a few hundred times. */
function loggedIn() {
  const files = {
    [HOSTS]: hostsWith('gho_one'),
    '.git-credentials': 'https://u:pw_two@git.example\n',
    '.bashrc': 'a=1',
  };
  const world = scratch({ ...files, '.gitconfig': '[credential]\n\thelper = store\n' }, { gh: null });
  for (const name of ['gh', 'fish']) script(`${world.programs}/${name}`, '');
  world.env.PATH = world.programs;
  return world;
}

async function interrupted(world, action, renames) {
  renamesLeft = renames;
  const error = await world[action](TOOLS).then(
    () => undefined,
    (thrown) => thrown,
  );
  renamesLeft = Infinity;
  world.reopenVault();
  if (error) expect(error.code).toMatch(/ENOSPC|CW_STORAGE/);
  return error !== undefined;
}

test.each([
  ['harden', 'harden'],
  ['harden', 'unharden'],
  ['unharden', 'unharden'],
  ['unharden', 'harden'],
])(
  '%s that stops at any write is finished by %s',
  async (first, second) => {
    let renames = 0;
    for (let stopped = true; stopped; renames++) {
      const world = loggedIn();
      const before = world.tree();
      if (first === 'unharden') await world.harden(TOOLS);
      stopped = await interrupted(world, first, renames);
      if (second === 'harden') {
        await world.harden(TOOLS);
        expect([renames, world.logins()]).toEqual([renames, LOGINS]);
        expect(JSON.stringify(world.tree())).not.toMatch(/gho_one|pw_two/);
      }
      await world.unharden(TOOLS);
      expect([renames, world.tree(), world.logins()]).toEqual([renames, before, []]);
      expect(fs.existsSync(world.paths.bin)).toBe(false);
    }
    expect(renames).toBeGreaterThan(20);
  },
  600_000,
);

test.each([
  ['garbled', (path) => put(path, '{"version": 1, "too')],
  ['deleted', (path) => fs.rmSync(path)],
  ['edited', (path) => put(path, fs.readFileSync(path, 'utf8').replace('.bashrc', '.other'))],
])('a journal that was %s stops harden and unharden until it is repaired', async (_, damage) => {
  const world = loggedIn();
  const before = world.tree();
  await world.harden(TOOLS);
  damage(world.paths.journal);
  await expect(world.harden(TOOLS)).rejects.toMatchObject({ code: 'CW_JOURNAL_DAMAGED' });
  await expect(world.unharden(TOOLS)).rejects.toMatchObject({ code: 'CW_JOURNAL_DAMAGED' });
  expect([1, 2].map(() => repairJournal(world.paths, world.context.vault))).toEqual([true, false]);
  await world.unharden(TOOLS);
  expect(world.tree()).toEqual(before);
});

test('a journal saved with CRLF and a BOM is sound, and a newer one is not overwritten', async () => {
  const { paths, context, harden } = loggedIn();
  await harden(TOOLS);
  const text = fs.readFileSync(paths.journal, 'utf8');
  put(paths.journal, `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  expect(journalProblem(paths, context.vault)).toBeUndefined();
  put(paths.journal, text.replace('"version": 1', '"version": 2'));
  expect(journalProblem(paths, context.vault).code).toBe('CW_NEWER_FORMAT');
  expect(repairJournal(paths, context.vault)).toBe(false);
});
