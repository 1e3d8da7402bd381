import { spawnSync } from 'node:child_process';
import { afterAll, describe, expect, test } from '@jest/globals';
import { commandTree } from '../../src/classify/command-tree';
import { isAliasable, packFor } from '../../src/classify/packs';
import { tools } from '../rig/tools';
import { bothGits, Folder } from './support';

const folder = new Folder().makeClone();
afterAll(() => folder.remove());

function output(program, ...args) {
  const { stdout, stderr } = spawnSync(program, args, { cwd: folder.cwd, env: folder.env, encoding: 'utf8' });
  return stdout + stderr;
}

const find = (tool, path) => path.reduce((group, word) => group?.child(word), commandTree(packFor(tool)));

/** First words of a pack that a version lacks and that are not marked as open to aliases. */
function unmarked(tool, has) {
  return [...find(tool, []).children.keys()].filter((word) => !isAliasable(packFor(tool), word) && !has(word));
}

describe.each([
  ['new gh', tools.gh],
  ['old gh', tools.oldGh],
])('the gh pack and the %s', (_, gh) => {
  const sections = output(gh, 'help', 'reference')
    .split(/^#{2,} `?gh /m)
    .slice(1)
    .map((text) => ({ path: /^[a-z][\w-]*( [a-z][\w-]*)*/.exec(text)[0].split(' '), text }))
    .filter(({ path }) => !(path[0] in packFor('gh').aliases));

  test('agree on commands and their aliases', () => {
    const aliases = sections.flatMap(({ path, text }) =>
      (/^Aliases\n\n(.*)/m.exec(text)?.[1].split(', ') ?? []).map((alias) => ({
        typed: alias.split(' ').slice(1),
        path,
      })),
    );
    const all = [...sections.map(({ path }) => ({ typed: path, path })), ...aliases];
    expect(all.length).toBeGreaterThan(120);
    expect(all.filter(({ typed, path }) => find('gh', typed)?.path.join() !== path.join())).toEqual([]);
  });

  test('agree on each flag, its letter and whether it takes a value', () => {
    const flags = sections.flatMap(({ path, text }) =>
      [...text.matchAll(/^ +(?:(-\w), )?(--[\w-]+)( \S+)?/gm)].map(([, short, long, value]) => {
        const ours = find('gh', path).flags.spellings;
        // A flag whose description quotes another flag shows that one in the place of its value, if it has one or not.
        const hidesArity = value?.startsWith(' --');
        const needsValue = value !== undefined && !value.includes('[=');
        const agrees = ours.has(long) && (hidesArity || (ours.get(long).takes === 'value') === needsValue);
        return { path, long, agrees: agrees && (!short || ours.get(short) === ours.get(long)) };
      }),
    );
    expect(flags.length).toBeGreaterThan(400);
    expect(flags.filter(({ agrees }) => !agrees)).toEqual([]);
  });

  test('agree on help topics, and on which first words an alias could take', () => {
    const topics = /HELP TOPICS\n([^]*?)\n\n/.exec(output(gh, '--help'))[1].match(/(?<=^ +)[\w-]+/gm);
    expect(topics.filter((topic) => find('gh', [topic])?.data.class !== 'local')).toEqual([]);
    const listed = new Set([...topics, ...sections.map(({ path }) => path[0])]);
    expect(
      unmarked('gh', (word) => listed.has(word) || !output(gh, word, '--help').includes('unknown command')),
    ).toEqual([]);
  });
});

describe.each(bothGits)('the git pack and the %s', (_, git) => {
  const listed = (kind) => output(git, `--list-cmds=${kind}`).trim().split('\n');

  test('agree on commands, and on which of them an alias could take', () => {
    const main = listed('main');
    expect(main.length).toBeGreaterThan(150);
    expect(main.filter((word) => !find('git', [word]))).toEqual([]);
    expect(unmarked('git', (word) => main.includes(word))).toEqual([]);
  });

  test('agree on subcommands', () => {
    const missing = ['remote', 'stash', 'worktree', 'reflog', 'maintenance'].flatMap((group) =>
      output(git, group, '--git-completion-helper')
        .match(/(?<=^| )\w[\w-]*/g)
        .filter((word) => !find('git', [group, word])),
    );
    expect(missing).toEqual([]);
  });

  const withTables =
    'push,send-pack,fetch,pull,clone,ls-remote,remote add,remote set-head,remote prune,remote update,maintenance run,add,branch,checkout,clean,commit,merge,rebase,reset,restore,rm,switch,tag';
  test.each(withTables.split(','))('agree on the flags of %s', (name) => {
    const path = name.split(' ');
    const ours = find('git', path).flags.spellings;
    const long = output(git, ...path, '--git-completion-helper-all')
      .split(' -- ')[0]
      .match(/--[\w-]+=?/g);
    const short = [...output(git, ...path, '-h').matchAll(/^ {4}(-\w)(?:, (--\S+))?( [<(])?/gm)];
    const wrongLong = long.filter((flag) => {
      const takes = ours.get(flag.replace('=', ''))?.takes;
      return takes === undefined || (flag.endsWith('=') && takes === 'nothing');
    });
    const wrongShort = short.filter(
      ([, letter, , value]) => !ours.has(letter) || (ours.get(letter).takes === 'value') !== Boolean(value),
    );
    expect([...wrongLong, ...wrongShort.map(([line]) => line)]).toEqual([]);
  });

  test("agree on git's own flags", () => {
    const flags = output(git, '-h')
      .split('<command>')[0]
      .match(/(?<=[[ ])--?[a-zA-Z][\w-]*/g);
    expect(flags.length).toBeGreaterThan(15);
    expect(flags.filter((flag) => !find('git', []).flags.spellings.has(flag))).toEqual([]);
  });
});
