import type { PlannedPush } from '../git/push-target';
import { stricter } from './classes';
import { classifyParsed } from './classify';
import type { Pack } from './pack-format';
import { isAliasable, packFor } from './packs';
import { parse } from './parse';
import { ghContext } from './tools/gh';
import { gitContext } from './tools/git';
import type { ToolContext } from './tools/tool-context';
import type { Classification, Invocation, Target } from './types';

export { canonicalCommand } from './packs';

export type Inspection = Classification & { target(): Promise<Target>; push?(): Promise<PlannedPush | undefined> };

const CONTEXTS: Record<string, (pack: Pack, invocation: Invocation, git: string | undefined) => ToolContext> = {
  gh: ghContext,
  git: gitContext,
};
const MAX_ALIAS_DEPTH = 10;

/** Classifies a command with the aliases and config that change its meaning. `git` is the real git's path. */
export async function inspect(invocation: Invocation, git: string | undefined): Promise<Inspection> {
  const pack = packFor(invocation.tool);
  const context = pack && CONTEXTS[pack.tool]?.(pack, invocation, git);
  if (!pack || !context) return untold(invocation.args.slice(0, 1), 'CmdWarden has no pack for this tool');
  return inspectArguments(pack, context, invocation.args, 0);
}

async function inspectArguments(pack: Pack, context: ToolContext, args: string[], depth: number): Promise<Inspection> {
  const parsed = parse(pack, args);
  const classification = await classifyParsed(pack, parsed, await context.floor?.(parsed));
  let target: Promise<Target> | undefined;
  const asTyped = {
    ...classification,
    target: () => (target ??= context.target(parsed, classification)),
    push: async () => context.push?.(parsed),
  };

  const mayBeShadowed = isAliasable(pack, args[parsed.positions[0] ?? -1]);
  if (parsed.unknownWord === undefined && !mayBeShadowed) return asTyped;
  const alias = await context.alias(parsed, args, mayBeShadowed ? 1 : parsed.positions.length);
  if (!alias) return asTyped;
  const expanded =
    'why' in alias || depth === MAX_ALIAS_DEPTH
      ? untold(classification.command, 'why' in alias ? alias.why : 'is an alias that never ends')
      : await inspectArguments(pack, context, alias.args, depth + 1);
  // Whether the alias or the command wins depends on the tool's version, so the stricter counts.
  return parsed.unknownWord === undefined ? stricter(expanded, asTyped) : expanded;
}

function untold(command: string[], why: string): Inspection {
  return { class: 'unknown', command, flags: [], why, traits: [], target: () => Promise.resolve({}) };
}
