import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { classify } from '../../src/classify/classify';
import { commandTree } from '../../src/classify/command-tree';
import { inspect } from '../../src/classify/inspect';
import { jqReadsEnvironment } from '../../src/classify/jq';
import { packSchema } from '../../src/classify/pack-schema';
import { canonicalCommand, COMPANIONS, localVerbs, packFor, packNames } from '../../src/classify/packs';
import { undeclaredFlags } from '../../src/packs/check';
import { COMMAND_CLASSES } from '../../src/classify/types';
import { words } from './support';

function classifyLine(line) {
  const [tool, ...args] = words(line);
  return classify(packFor(tool), args);
}

test.each([
  ['gh -R a/b pr new -df', ['pr', 'create'], ['repo', 'draft', 'fill']],
  ['gh pr land 1', ['pr', 'land'], []],
  ['git push --del -uf --no-force --no-ver=x', ['push'], ['delete', 'set-upstream']],
  ['git commit -anm --amend', ['commit'], ['all', 'no-verify', 'message']],
  ['git commit --no-verify --verify', ['commit'], []],
  ['git reset --har', ['reset'], ['hard']],
  ['git branch -D old', ['branch'], ['delete', 'force']],
  ['git stash drop --quiet', ['stash', 'drop'], ['quiet']],
])('%s has its canonical words and flags', async (line, command, flags) => {
  expect(await classifyLine(line)).toMatchObject({ command, flags });
});

test.each([
  ['gh alias list', ['offline']],
  ['gh auth login --help', ['offline']],
  ['gh auth login', ['login']],
  ['gh auth switch', ['login']],
  ['gh auth status', ['accounts']],
  ['gh auth git-credential get', ['accounts']],
  ['gh pr list', []],
  ['git config --list', ['offline']],
  ['git remote get-url origin', ['offline']],
  ['git remote add -f a b', ['anonymous']],
  ['git fetch', ['anonymous']],
  ['git fetch --upload-pack=x', []],
  ['git checkout main', []],
  ['git grep -h word', []],
  ['git credential approve', ['login']],
])('%s has the traits %j', async (line, traits) => {
  expect((await classifyLine(line)).traits).toEqual(traits);
});

test('rules get canonical names', () => {
  expect(canonicalCommand('gh', ['cs', 'ls'])).toEqual({ command: ['codespace', 'list'], class: 'read' });
  expect(canonicalCommand('gh', ['pr'])?.command).toEqual(['pr']);
  expect(canonicalCommand('gh', ['pr', 'land'])).toBeUndefined();
  expect(canonicalCommand('git', ['constructor'])).toBeUndefined();
  expect(canonicalCommand('hg', ['push'])).toBeUndefined();
});

test('a tool with no pack is unknown', async () => {
  const inspection = await inspect({ tool: 'hg', args: ['push'], cwd: '/', env: {} }, undefined);
  expect(inspection).toMatchObject({ class: 'unknown', command: ['push'] });
});

test('local verbs leave out whatever a flag, a subcommand or an alias can change', () => {
  const verbs = localVerbs(packFor('git'));
  expect(verbs).toEqual(expect.arrayContaining(['status', 'commit', 'stash', 'config', '--version']));
  expect(
    verbs.filter((verb) => ['archive', 'remote', 'submodule', 'whatchanged', 'history', '-C'].includes(verb)),
  ).toEqual([]);
});

test.each(
  [
    ['env', '.a | env', '$ENV.A', '{$ENV}', '{a: env}', '{(env.A): 1}', '[1, env]', '.[env:]', '"a\\(1 + (env.A))"'],
    ['"\\("\\(env)")"', '"\\\\" + env', '"\\(")")" | env', '1 # "\n| env', '1 # \\\n"\n| env', '@json "\\($ENV)"'],
    ['{a: if 1 then 1, env, 2 else 3 end}', '..|env'],
  ].flat(),
)('the jq filter %j reads the environment', (filter) => expect(jqReadsEnvironment(filter)).toBe(true));

test.each([
  '.env',
  '.a.env',
  '.["env"]',
  '"env"',
  '"$ENV"',
  '{env: 1}',
  '{a, env}',
  '$env',
  '.environment',
  '1 # env',
  '"\\\\(env)"',
  '"\\(.a) env"',
])('the jq filter %j does not', (filter) => expect(jqReadsEnvironment(filter)).toBe(false));

describe.each([...packNames(), ...Object.keys(COMPANIONS)])('the %s pack', (tool) => {
  const pack = packFor(tool);
  const commands = commandTree(pack).family;
  const vocabulary = commands.flatMap((command) => [...command.children.keys(), ...command.flags.spellings.keys()]);
  const odd = ['', '-', '--', '=', '__proto__', '+a', ':', 'graphql', 'a[b][]=@', '%', '\\', '"\\(', '\0'];
  const argument = fc.oneof(
    fc.constantFrom(...new Set(vocabulary)),
    fc.constantFrom(...odd),
    fc.string({ unit: 'binary' }),
  );
  const rest = fc.array(argument, { maxLength: 6 });

  test('fits the schema, which refuses a misspelt field', () => {
    expect(packSchema.safeParse(pack).error).toBeUndefined();
    expect(packSchema.safeParse({ ...pack, commands: { a: { clas: 'read' } } }).success).toBe(false);
  });

  test('has rules only about flags that it declares', () => {
    const undeclared = commands.flatMap(({ data, flags, path }) => {
      const names = new Set([...flags.spellings.values()].map((flag) => flag.name));
      const used = [data.target?.flag, data.target?.refsFlag];
      return used
        .flatMap((list) => list?.split(' ') ?? [])
        .filter((name) => !names.has(name))
        .map((name) => [path, name]);
    });
    expect([...undeclared, ...undeclaredFlags(pack)]).toEqual([]);
  });

  test('gives any arguments a class and a target', async () => {
    const path = fc.constantFrom([], ...commands.map((command) => command.path));
    const property = fc.asyncProperty(path, rest, async (start, more) => {
      const inspection = await inspect({ tool, args: [...start, ...more], cwd: '/nonexistent', env: {} }, undefined);
      expect(COMMAND_CLASSES).toContain(inspection.class);
      expect(await inspection.target()).toBeInstanceOf(Object);
    });
    await fc.assert(property, { seed: 1, numRuns: ['gh', 'git'].includes(tool) ? 3000 : 600 });
  });

  if (localVerbs(pack).length === 0) return;
  test('keeps its local verbs local whatever follows', async () => {
    const property = fc.asyncProperty(fc.constantFrom(...localVerbs(pack)), rest, async (verb, more) => {
      expect((await classify(pack, [verb, ...more])).class).toBe('local');
    });
    await fc.assert(property, { seed: 2, numRuns: 2000 });
  });
});
