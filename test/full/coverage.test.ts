// Holds each pack against the command tree that the real tool gives, and prints the share that has a class.
import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { classify } from '../../src/classify/classify';
import { packFor } from '../../src/classify/packs';
import { parse } from '../../src/classify/parse';
import { findRealTool } from '../../src/harden/find-tool';
import { homePaths } from '../../src/home/paths';
import { Folder } from '../classify/support';
import { clis, QUIET_ENV } from '../rig/clis';

const SLOW = 240_000;
const folder = new Folder();
afterAll(() => folder.remove());

async function output(program, ...args) {
  const options = { env: { ...folder.env, ...QUIET_ENV }, cwd: folder.cwd, maxBuffer: 1 << 28 };
  return (await promisify(execFile)(program, args, options)).stdout;
}

async function pythonTree(python, tool) {
  const lines = await output(python, join(import.meta.dirname, 'trees', `${tool}.py`));
  return lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Each command that the help lists, with its flags as `[spelling, takesValue]`. */
async function helpTree(program, flagLine, path = []) {
  const text = await output(program, ...path, '--help');
  const sections = text.split(/\n(?=\S)/);
  const words = sections
    .filter((section) => /^(?!.*plugins).*commands.*:\n/i.test(section))
    .flatMap((section) => [...section.matchAll(/^ {2}([a-z][\w-]*)\*? +\S/gm)].map(([, word]) => word));
  const flags = [...text.matchAll(flagLine)].flatMap(([, short, long, value]) =>
    [short, long].filter(Boolean).map((spelling) => [spelling, Boolean(value)]),
  );
  const below = await Promise.all(words.map((word) => helpTree(program, flagLine, [...path, word])));
  return words.length > 0 ? below.flat() : [{ path, flags }];
}

/** A command that a pack calls `unknown` on purpose counts against it too. */
async function expectCoverage(tool, commands, least, share) {
  const classed = [];
  for (const command of commands) classed.push({ ...command, ...(await classify(packFor(tool), command.path)) });
  const missing = classed.filter((each) => each.class === 'unknown').map(({ path }) => path.join(' '));
  const found = 1 - missing.length / commands.length;
  process.stdout.write(
    `${tool}: ${(100 * found).toFixed(2)}% of ${commands.length} commands have a class; not: ${missing.join(', ') || 'none'}\n`,
  );
  expect(commands.length).toBeGreaterThan(least);
  expect(found).toBeGreaterThanOrEqual(share);
  return classed;
}

/** Where the pack lists flags, a wrong one would hide the word after it. */
function wrongFlags(tool, commands) {
  return commands.flatMap(({ path, flags }) => {
    const { command } = parse(packFor(tool), path);
    if (command.data.class === 'local' && command.rules.length === 0) return [];
    const differs = ([spelling, takesValue]) => {
      const takes = command.flags.spellings.get(spelling)?.takes;
      return takes !== 'joined value' && takes !== (takesValue ? 'value' : 'nothing');
    };
    return flags.filter(differs).map(([spelling]) => [...path, spelling].join(' '));
  });
}

const wordsOf = (commands) => commands.map(({ path }) => path.join(' '));
const isLax = (command) => ['local', 'read'].includes(command.class);

test(
  'aws',
  async () => {
    const classed = await expectCoverage('aws', await pythonTree(clis.awsPython, 'aws'), 15_000, 0.99);
    const KEYS =
      /\.(secretAccessKey|sessionToken|secretString|privateKey(Base64)?|(access|refresh|auth|authorization)Token)!$/i;
    // Their models reuse a shape with such a member, which the service leaves empty here.
    const EMPTY = /^(glue (batch-)?get-jobs?|lightsail get-bucket-access-keys)$/;
    const leaks = classed.filter((each) => isLax(each) && each.output.some((member) => KEYS.test(member)));
    expect(wordsOf(leaks).filter((words) => !EMPTY.test(words))).toEqual([]);
    const deletions = classed.filter(({ path }) => /^(batch-|admin-)?(delete|terminate|purge)-/.test(path[1]));
    expect(wordsOf(deletions.filter((each) => each.class !== 'destructive'))).toEqual([]);
  },
  SLOW,
);

test(
  'az',
  async () => {
    const classed = await expectCoverage('az', await pythonTree(clis.azPython, 'az'), 5000, 0.99);
    const remote = classed.filter(({ path }) => !/^(config|cache|extension|demo)$/.test(path[0]));
    const changes = remote.filter(({ path }) => /^(create|update|set|delete|purge|remove)$/.test(path.at(-1)));
    expect(wordsOf(changes.filter(isLax))).toEqual([]);
    const keys = remote.filter(({ path }) => / keys list$|-(keys|credentials|sas)$/.test(path.join(' ')));
    expect(wordsOf(keys.filter(isLax))).toEqual(['network vpn-connection list-ike-sas']);
  },
  SLOW,
);

test(
  'kubectl',
  async () => {
    const commands = await helpTree(clis.kubectl, /^ {4}(?:(-\w), )?(--[\w-]+)=(?:true|false|(.+)):$/gm);
    await expectCoverage('kubectl', commands, 80, 0.99);
    expect(
      wrongFlags(
        'kubectl',
        commands.filter(({ path }) => path[0] !== 'config'),
      ),
    ).toEqual([]);
  },
  SLOW,
);

test(
  'docker, with compose and buildx',
  async () => {
    // The plugins are run by themselves, since docker would start each of them for every page of help.
    const programs = [[clis.docker], [clis.dockerCompose, 'compose'], [clis.dockerBuildx, 'buildx']];
    const commands = [];
    for (const [program, ...group] of programs) {
      const tree = await helpTree(program, /^ {2}(?:(-\w), | {4})(--[\w-]+)( \S)?/gm);
      commands.push(...tree.map(({ path, flags }) => ({ path: [...group, ...path], flags })));
    }
    expect(wordsOf(commands)).toEqual(expect.arrayContaining(['compose up', 'buildx imagetools create']));
    await expectCoverage('docker', commands, 200, 1);
    expect(wrongFlags('docker', commands)).toEqual([]);
  },
  SLOW,
);

const npmCli = realpathSync(findRealTool('npm', process.env.PATH, homePaths(folder.home)));
const fromNpm = createRequire(join(dirname(npmCli), '../package.json'));
const { commands, aliases, deref } = fromNpm('./lib/utils/cmd-list.js');

test('npm, with each alias and abbreviation', async () => {
  const paths = commands.flatMap((name) => {
    const { subcommands } = fromNpm(`./lib/commands/${name}`);
    return subcommands ? Object.keys(subcommands).map((word) => [name, word]) : [[name]];
  });
  await expectCoverage(
    'npm',
    paths.map((path) => ({ path })),
    60,
    1,
  );
  const prefixes = [...commands, ...Object.keys(aliases)].flatMap((name) =>
    [...name].map((_, end) => name.slice(0, end + 1)),
  );
  const ours = (typed) => parse(packFor('npm'), [typed]).command;
  expect(prefixes.filter((typed) => deref(typed) && ours(typed) !== ours(deref(typed)))).toEqual([]);
});

test("npm's own parser finds the same command and the same dry run", () => {
  const { definitions, shorthands } = fromNpm('@npmcli/config/lib/definitions');
  const types = Object.fromEntries(Object.entries(definitions).map(([name, { type }]) => [name, type]));
  const nopt = fromNpm('nopt');
  const word = fc.constantFrom(
    ...'publish view test true false null always - -- --- -d -dd -ws -gD -n -y -w -m -h -v -reg --reg --registry --tag'.split(
      ' ',
    ),
    ...'--dry-run --dry -dry-run --no-dry-run --no-no-dry-run --otp --no-otp --json --color --browser --new --no-new'.split(
      ' ',
    ),
  );
  const argument = fc.oneof(
    word,
    word,
    fc.tuple(word, word).map((pair) => pair.join('=')),
  );
  const property = fc.property(fc.array(argument, { maxLength: 6 }), (args) => {
    const ours = parse(packFor('npm'), args);
    if (ours.problem || ours.unknownWord !== undefined) return;
    const theirs = nopt(types, shorthands, args, 0);
    expect(ours.command.path[0]).toBe(deref(theirs.argv.remain[0]));
    if (ours.command.data.class === 'local') return;
    expect([ours.flags.has('dry-run'), ours.exits]).toEqual([
      theirs['dry-run'] === true,
      Boolean(theirs.usage || theirs.version),
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 10_000 });
});
