import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { readCloneCached } from '../../git/clone-cache';
import { type Clone, type GitPlace, readClone, readConfig } from '../../git/config';
import { folderAddress, folderAt } from '../../git/folder-remote';
import { planPush, type PushRequest } from '../../git/push-target';
import { defaultBranchOf } from '../../git/refs';
import { parseRemoteUrl, type RemoteAddress } from '../../git/remote-url';
import { defaultRemote, fetchUrl, pushUrls, remotesNamed } from '../../git/remotes';
import { runGit } from '../../git/run';
import type { Pack } from '../pack-format';
import { lastValue, type Parsed } from '../parse';
import { splitWords } from '../split-words';
import { movedRefs, namedRepository, reachesFurther } from '../target-data';
import type { Classification, Invocation, Target } from '../types';
import type { Expansion, ToolContext } from './tool-context';

type AddressOf = (url: string) => RemoteAddress | undefined | Promise<RemoteAddress | undefined>;

const PLACE_FLAGS = ['git-dir', 'work-tree', 'bare'];

export function gitContext(_pack: Pack, invocation: Invocation, git: string | undefined): ToolContext {
  const clones = new Map<Parsed, Promise<Clone | undefined>>();
  const cloneOf = (parsed: Parsed): Promise<Clone | undefined> => {
    const clone = clones.get(parsed) ?? readClone(git, placeOf(invocation, parsed));
    clones.set(parsed, clone);
    return clone;
  };
  return {
    alias: (parsed, args, wordCount) =>
      wordCount === 1 ? expandAlias(git, invocation, parsed, args) : Promise.resolve(undefined),
    async hasPlugin(word, { globals }) {
      if (!git || hasProgram(invocation, `git-${word}`) || globals.some(({ name }) => name === 'exec-path'))
        return true;
      // git's own folder may hold a command that is newer than the pack.
      const { status, stdout } = await runGit(git, ['--list-cmds=main'], invocation);
      return status !== 0 || stdout.toString().split('\n').includes(word);
    },
    async floor(parsed) {
      if (!isPush(parsed) || parsed.flags.has('dry-run')) return undefined;
      const clone = await cloneOf(parsed);
      if (!clone) return { class: 'unknown', why: "git's config could not be read in time" };
      const { forcedBy } = planPush(clone, pushRequest(parsed));
      return forcedBy
        ? { class: 'destructive', why: `${forcedBy} in git's config makes it overwrite or delete refs` }
        : undefined;
    },
    async push(parsed) {
      const clone = isPush(parsed) ? await cloneOf(parsed) : undefined;
      return clone && { place: placeOf(invocation, parsed), clone, plan: planPush(clone, pushRequest(parsed)) };
    },
    async target(parsed, classification) {
      const untold =
        classification.class === 'unknown' || parsed.command.target.repo === 'none' || reachesFurther(parsed);
      if (untold) return {};
      const onlyReads = classification.class === 'read' && !isPush(parsed);
      const clone = await (onlyReads ? readCloneCached(git, placeOf(invocation, parsed)) : cloneOf(parsed));
      if (!clone) return {};
      if (!isPush(parsed)) return remoteTarget(clone, parsed, classification);
      return pushTarget(clone, parsed, async (url) => {
        const folder = await folderAt(git, placeOf(invocation, parsed), url);
        return folder ? folderAddress(folder) : parseRemoteUrl(url);
      });
    },
  };
}

/** Keeps of git's own flags those that choose the repository or add config. */
function placeOf({ cwd, env, answers }: Invocation, parsed: Parsed): GitPlace {
  const place = { cwd, env: { ...env }, answers, options: [] as string[] };
  for (const [index, { name, value }] of parsed.globals.entries()) {
    if (name === 'C' || name === 'c') place.options.push(`-${name}`, value ?? '');
    if (PLACE_FLAGS.includes(name)) place.options.push(value === undefined ? `--${name}` : `--${name}=${value}`);
    if (name !== 'config-env') continue;
    // The variable that it names would not pass the allow-list, so its value moves to one that does.
    const [, key, variable = ''] = /^(.*)=(.*)$/s.exec(value ?? '') ?? [];
    place.env[`GIT_CONFIG_FLAG_${index}`] = env[variable];
    place.options.push(`--config-env=${key}=GIT_CONFIG_FLAG_${index}`);
  }
  return place;
}

async function expandAlias(
  git: string | undefined,
  invocation: Invocation,
  parsed: Parsed,
  args: string[],
): Promise<Expansion | undefined> {
  const position = parsed.positions[0] ?? 0;
  const word = args[position] ?? '';
  const config = await readConfig(git, placeOf(invocation, parsed));
  if (!config) return { why: "git's config could not be read in time" };
  const texts = new Set(
    [`alias.${word.toLowerCase()}`, `alias.${word}.command`].flatMap((key) => config.last(key) ?? []),
  );
  const [text] = texts;
  if (text === undefined) {
    const guesses = !/^(0|false|no|off|never|show)?$/i.test(config.last('help.autocorrect') ?? '');
    return guesses && parsed.positions.length === 1 && parsed.unknownWord !== undefined
      ? { why: 'is no command, and help.autocorrect lets git run a similar one' }
      : undefined;
  }
  if (text.startsWith('!')) return { why: 'is an alias that runs a shell command' };
  const isKnown = parsed.command.path.length > 0;
  if (!isKnown && hasProgram(invocation, `git-${word}`)) return { why: `runs the program git-${word}` };
  const words = texts.size === 1 ? splitWords(text, { comments: false }) : undefined;
  if (!words?.length) return { why: 'is an alias that cannot be expanded' };
  return { args: args.toSpliced(position, 1, ...words) };
}

/** git prefers a program of that name to an alias. */
function hasProgram({ cwd, env }: Invocation, name: string): boolean {
  const folders = [env.GIT_EXEC_PATH, env.PATH].flatMap((list) => list?.split(delimiter) ?? []);
  return folders.some((folder) => existsSync(resolve(cwd, folder, name)));
}

function isPush(parsed: Parsed): boolean {
  return parsed.command.path[0] === 'push' && !parsed.exits && !parsed.problem;
}

function pushRequest(parsed: Parsed): PushRequest {
  return {
    remote: namedRepository(parsed),
    refspecs: parsed.operands.slice(1),
    flags: new Set(parsed.flags.keys()),
    submodules: lastValue(parsed, 'recurse-submodules'),
  };
}

async function pushTarget(clone: Clone, parsed: Parsed, addressOf: AddressOf): Promise<Target> {
  const { remotes, branches, pushesSubmodules } = planPush(clone, pushRequest(parsed));
  if (pushesSubmodules) return { branches: ['*'] };
  return { ...(await commonTarget(clone, remotes, true, addressOf)), branches };
}

async function remoteTarget(clone: Clone, parsed: Parsed, classification: Classification): Promise<Target> {
  const named = namedRepository(parsed);
  const writes = classification.class !== 'local' && classification.class !== 'read';
  const branches = writes ? movedRefs(parsed) : undefined;
  const remotes = remotesNamed(clone.config, named ?? defaultRemote(clone, writes));
  return { ...(await commonTarget(clone, remotes, writes, parseRemoteUrl)), ...(branches && { branches }) };
}

/** What all the addresses of these remotes have in common. */
async function commonTarget(clone: Clone, remotes: string[], pushes: boolean, addressOf: AddressOf): Promise<Target> {
  const fetched = remotes.map((name) => fetchUrl(clone.config, name));
  const urls = pushes ? remotes.flatMap((name) => pushUrls(clone.config, name)) : fetched;
  const [first, ...others] = await Promise.all(urls.map(async (url) => addressOf(url)));
  if (!first || others.some((other) => other?.host !== first.host)) return {};
  if (others.some((other) => other?.repo !== first.repo)) return { host: first.host };
  // The remote's HEAD was learned from where it fetches, which need not be where it pushes.
  const known = fetched[0] === urls[0] || (await addressOf(fetched[0] ?? ''))?.repo === first.repo;
  const defaultBranch = known ? defaultBranchOf(clone, remotes[0] ?? '') : undefined;
  return { ...first, ...(defaultBranch && { defaultBranch }) };
}
