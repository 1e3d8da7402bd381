import type { Environment } from '../classify/types';
import { CUT_SHORT, passedOn, runGit } from './run';

/** What git has answered so far, for commands that are all looked at in one moment and that do not run. */
export type GitAnswers = Map<string, Promise<unknown>>;

/** Where a git command runs. `options` are git's own flags that choose the repository or add config. */
export interface GitPlace {
  cwd: string;
  env: Environment;
  options?: string[];
  answers?: GitAnswers;
}

/** Keys are as git lists them: section and name in lower case, a subsection as written. */
export class GitConfig {
  /** In the order that git reads them. A key with no value has `true`. */
  constructor(readonly entries: [key: string, value: string][]) {}

  all(key: string): string[] {
    return this.entries.filter(([name]) => name === key).map(([, value]) => value);
  }

  last(key: string): string | undefined {
    return this.all(key).at(-1);
  }

  isTrue(key: string): boolean {
    return !/^(false|no|off|[+-]?(0x)?0+[kmg]?|)$/i.test(this.last(key) ?? '');
  }
}

export interface Clone {
  config: GitConfig;
  /** Each branch, tag and remote-tracking ref, with the ref that it finally stands for. */
  refs: Map<string, string>;
  /** The short name of the branch that is checked out. */
  branch?: string;
}

/** Empty where git is missing or refuses to run, as the real command would. Undefined when git was cut short. */
export const readConfig = askedOnce(listConfig);
export const readClone = askedOnce(listClone);

type Reader<Answer> = (git: string | undefined, place: GitPlace) => Promise<Answer>;

export function askedOnce<Answer>(read: Reader<Answer>): Reader<Answer> {
  return (git, place) => {
    const { answers, cwd, options, env } = place;
    if (!answers) return read(git, place);
    const key = JSON.stringify([read.name, git, cwd, options, passedOn(env)]);
    if (!answers.has(key)) answers.set(key, read(git, place));
    return answers.get(key) as Promise<Answer>;
  };
}

async function listConfig(git: string | undefined, place: GitPlace): Promise<GitConfig | undefined> {
  const records = await readRecords(git, place, ['config', '--list', '-z'], '\0');
  const entries = records?.map((record): [string, string] => {
    const newline = record.indexOf('\n');
    return newline < 0 ? [record, 'true'] : [record.slice(0, newline), record.slice(newline + 1)];
  });
  return entries && new GitConfig(entries);
}

async function listClone(git: string | undefined, place: GitPlace): Promise<Clone | undefined> {
  const listRefs = ['for-each-ref', '--format=%(HEAD):%(refname):%(symref)', 'refs/heads', 'refs/tags', 'refs/remotes'];
  const [config, lines] = await Promise.all([readConfig(git, place), readRecords(git, place, listRefs, '\n')]);
  if (!config || !lines) return undefined;
  const clone: Clone = { config, refs: new Map() };
  for (const line of lines) {
    const [mark, name = '', standsFor] = line.split(':');
    clone.refs.set(name, standsFor || name);
    if (mark === '*') clone.branch = name.replace(/^refs\/heads\//, '');
  }
  return clone;
}

async function readRecords(
  git: string | undefined,
  place: GitPlace,
  args: string[],
  separator: string,
): Promise<string[] | undefined> {
  if (!git) return [];
  const { status, stdout } = await runGit(git, [...(place.options ?? []), ...args], place);
  if (status === CUT_SHORT) return undefined;
  return status === 0 ? stdout.toString().split(separator).filter(Boolean) : [];
}
