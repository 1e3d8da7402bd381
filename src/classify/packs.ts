import { readFileSync } from 'node:fs';
import gh from '../../shims/gh.json' with { type: 'json' };
import git from '../../shims/git.json' with { type: 'json' };
import githubApi from '../../shims/github-api.json' with { type: 'json' };
import { type Command, commandTree } from './command-tree';
import type { Pack } from './pack-format';
import type { CommandClass } from './types';

export type { Pack };

/** In the order in which they are hardened. */
const TOOLS = ['gh', 'git', 'az', 'aws', 'kubectl', 'docker', 'npm', 'ssh'];
/** Programs that come with one of those and use its credential. */
export const COMPANIONS: Readonly<Record<string, string>> = { npx: 'npm', scp: 'ssh', sftp: 'ssh' };
/** The build copies the packs beside its bundles, and defines this. */
declare const BUNDLED_PACKS: string | undefined;
const PACK_FILES = typeof BUNDLED_PACKS === 'string' ? BUNDLED_PACKS : '../../shims/';

// JSON imports lose their literal types. A test checks each pack against the schema instead.
const loaded = new Map(Object.entries({ gh: { ...gh, http: githubApi }, git } as unknown as Record<string, Pack>));
let userPacks: readonly Pack[] = [];
let areSealed = false;

export function isBuiltIn(tool: string): boolean {
  return TOOLS.includes(tool) || Object.hasOwn(COMPANIONS, tool);
}

/** Packs other than gh's and git's are read on first use. */
export function packFor(tool: string): Pack | undefined {
  if (!isBuiltIn(tool)) return userPacks.find((pack) => pack.tool === tool);
  if (!loaded.has(tool)) {
    loaded.set(tool, JSON.parse(readFileSync(packFile(tool), 'utf8')) as Pack);
  }
  return loaded.get(tool);
}

/** The tools that can be hardened. */
export function packNames(): string[] {
  return [...TOOLS, ...userPacks.map((pack) => pack.tool)];
}

/** The user's own packs, from now on. None of them can stand in for a built-in one. */
export function useUserPacks(packs: readonly Pack[], sealed: boolean): void {
  userPacks = packs.filter((pack) => !isBuiltIn(pack.tool));
  areSealed = sealed;
}

/** A pack from a file that anyone may have edited is good for telling `local` commands, which are granted nothing. */
export function isUnsealed(pack: Pack): boolean {
  return !areSealed && userPacks.includes(pack);
}

export function packFile(name: string): URL {
  return new URL(`${PACK_FILES}${name}.json`, import.meta.url);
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
  // These read the whole command line before they act on such a flag.
  const exiting =
    pack.nopt || pack.syntax.placement === 'argparse' ? [] : [...root.flags.spellings].filter(([, flag]) => flag.exits);
  return [...verbs, ...exiting].map(([word]) => word);
}

function isAlwaysLocal({ data, rules }: Command): boolean {
  return data.class === 'local' && rules.length === 0;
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
  const rules = commandAt(tool, words)?.rules ?? [];
  return [...new Set(rules.flatMap(({ flag }) => flag?.split(' ') ?? []))];
}

export function commandAt(tool: string, words: string[]): Command | undefined {
  const pack = packFor(tool);
  return words.reduce<Command | undefined>((group, word) => group?.child(word), pack && commandTree(pack));
}
