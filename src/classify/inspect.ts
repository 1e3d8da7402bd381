import { distance } from 'fastest-levenshtein';
import type { PlannedPush } from '../git/push-target';
import { stricter } from './classes';
import { classifyParsed } from './classify';
import type { Pack } from './pack-format';
import { isAliasable, isUnsealed, packFor } from './packs';
import { parse, type Parsed } from './parse';
import { declaredContext } from './tools/declared';
import { ghContext } from './tools/gh';
import { gitContext } from './tools/git';
import type { ToolContext } from './tools/tool-context';
import type { Classification, CommandClass, Invocation, Target } from './types';

export type Inspection = Classification & {
  target(): Promise<Target>;
  push?(): Promise<PlannedPush | undefined>;
  /** It is a misspelling of a command, and no alias, extension or other program has that name. */
  isSlip?: boolean;
};

type ContextMaker = (pack: Pack, invocation: Invocation, git: string | undefined) => ToolContext | Promise<ToolContext>;

const sshContext: ContextMaker = async (_, invocation) => (await import('./tools/ssh')).sshContext(invocation);
const npmContext: ContextMaker = async (_, invocation) => (await import('./tools/npm')).npmContext(invocation);
const CONTEXTS = new Map<string, ContextMaker>([
  ['gh', ghContext],
  ['git', gitContext],
  ['az', async (_, invocation) => (await import('./tools/az')).azContext(invocation)],
  ['aws', async (pack, invocation) => (await import('./tools/aws')).awsContext(pack, invocation)],
  ['kubectl', async (pack, invocation) => (await import('./tools/kubectl')).kubectlContext(pack, invocation)],
  ['docker', async (_, invocation) => (await import('./tools/docker')).dockerContext(invocation)],
  ['npm', npmContext],
  ['npx', npmContext],
  ['ssh', sshContext],
  ['scp', sshContext],
  ['sftp', sshContext],
]);
const MAX_ALIAS_DEPTH = 10;

/** Classifies a command with the aliases and config that change its meaning. `git` is the real git's path. */
export async function inspect(invocation: Invocation, git: string | undefined): Promise<Inspection> {
  const pack = packFor(invocation.tool);
  if (!pack) return untold(invocation.args.slice(0, 1), 'CmdWarden has no pack for this tool');
  if (isUnsealed(pack)) return inspectUnsealed(pack, invocation);
  const context = await (CONTEXTS.get(pack.tool) ?? declaredContext)(pack, invocation, git);
  return inspectArguments(pack, context, invocation.args, 0);
}

async function inspectUnsealed(pack: Pack, invocation: Invocation): Promise<Inspection> {
  const found = await inspectArguments(pack, declaredContext(pack, invocation), invocation.args, 0).catch(
    () => undefined,
  );
  if (found?.class === 'local') return { ...found, traits: ['offline'] };
  return {
    ...untold(invocation.args.slice(0, 1), 'its pack counts only while the vault is open'),
    secrets: found?.secrets,
  };
}

async function inspectArguments(pack: Pack, context: ToolContext, args: string[], depth: number): Promise<Inspection> {
  const typed = parse(pack, args);
  const parsed = (await context.withDefaults?.(typed)) ?? typed;
  const classification = await classifyParsed(pack, parsed, await context.floor?.(parsed));
  let target: Promise<Target> | undefined;
  const asTyped = {
    ...classification,
    target: () => (target ??= context.target(parsed, classification)),
    push: async () => context.push?.(parsed),
  };

  const mayBeShadowed = isAliasable(pack, args[parsed.positions[0] ?? -1]);
  if (parsed.unknownWord === undefined && !mayBeShadowed) return asTyped;
  const alias = await context.alias?.(parsed, args, mayBeShadowed ? 1 : parsed.positions.length);
  if (!alias) return (await isSlip(context, parsed)) ? { ...asTyped, isSlip: true } : asTyped;
  const expanded =
    'why' in alias || depth === MAX_ALIAS_DEPTH
      ? untold(classification.command, 'why' in alias ? alias.why : 'is an alias that never ends')
      : await inspectArguments(pack, context, alias.args, depth + 1);
  // Whether the alias or the command wins depends on the tool's version, so the stricter counts.
  return parsed.unknownWord === undefined ? stricter(expanded, asTyped) : expanded;
}

/** One wrong key, or two in a long word, or letters that changed places. `ship` is another word than `show`. */
function isMisspelt(name: string, word: string): boolean {
  const letters = (text: string): string => [...text].sort().join('');
  const allowed = word.length > 6 || letters(word) === letters(name) ? 2 : 1;
  return word.length > 1 && distance(name, word) <= allowed;
}

async function isSlip(context: ToolContext, parsed: Parsed): Promise<boolean> {
  const { command, unknownWord: word } = parsed;
  if (word === undefined || ![...command.children.keys()].some((name) => isMisspelt(name, word))) return false;
  return (await context.hasPlugin?.(word, parsed)) === false;
}

function untold(command: string[], why: string): Inspection {
  return plainInspection('unknown', command, why);
}

/** For a request that no pack reads. */
export function plainInspection(
  commandClass: CommandClass,
  command: string[],
  why: string,
  target: Target = {},
): Inspection {
  return { class: commandClass, command, flags: [], why, traits: [], target: () => Promise.resolve(target) };
}
