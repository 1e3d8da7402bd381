import gh from '../../shims/gh.json' with { type: 'json' };
import git from '../../shims/git.json' with { type: 'json' };
import githubApi from '../../shims/github-api.json' with { type: 'json' };
import { type Command, commandTree } from './command-tree';
import type { Pack } from './pack-format';
import type { CommandClass } from './types';

export type { Pack };

// JSON imports lose their literal types. A test checks each pack against the schema instead.
const PACKS = [{ ...gh, http: githubApi }, git] as unknown as Pack[];

export function packFor(tool: string): Pack | undefined {
  return PACKS.find((pack) => pack.tool === tool);
}

export function packNames(): string[] {
  return PACKS.map((pack) => pack.tool);
}

export function isAliasable(pack: Pack, word: string | undefined): boolean {
  return word !== undefined && ` ${pack.aliasable} `.includes(` ${word} `);
}

/** First arguments that are `local` whatever follows them. */
export function localVerbs(pack: Pack): string[] {
  const root = commandTree(pack);
  const verbs = [...root.children].filter(
    ([word, command]) => !isAliasable(pack, word) && command.family.every(isAlwaysLocal),
  );
  const exiting = [...root.flags.spellings].filter(([, flag]) => flag.exits);
  return [...verbs, ...exiting].map(([word]) => word);
}

function isAlwaysLocal({ data }: Command): boolean {
  return data.class === 'local' && !data.rules;
}

/** The name that rules must use for a command or a group, with its class before flags. A mere group is `unknown`. */
export function canonicalCommand(
  tool: string,
  words: string[],
): { command: string[]; class: CommandClass } | undefined {
  const command = commandAt(tool, words);
  return command && { command: [...command.path], class: command.data.class ?? 'unknown' };
}

/** The flags that can change a command's class. */
export function decidingFlags(tool: string, words: string[]): string[] {
  const rules = commandAt(tool, words)?.data.rules ?? [];
  return [...new Set(rules.flatMap(({ flag }) => flag?.split(' ') ?? []))];
}

function commandAt(tool: string, words: string[]): Command | undefined {
  const pack = packFor(tool);
  return words.reduce<Command | undefined>((group, word) => group?.child(word), pack && commandTree(pack));
}
