import { existsSync } from 'node:fs';
import type { Pack } from '../pack-format';
import { canonicalCommand } from '../packs';
import { splitWords } from '../split-words';
import type { Invocation } from '../types';
import { extensionPath, readGhAliases } from './gh-config';
import { ghTarget } from './gh-target';
import type { Expansion, ToolContext } from './tool-context';

const MAX_EXPANSION = 1 << 20;

export function ghContext(pack: Pack, invocation: Invocation, git: string | undefined): ToolContext {
  return {
    target: (parsed, classification) => ghTarget({ pack, invocation, git }, parsed, classification),
    hasPlugin: (word) => existsSync(extensionPath(invocation, word)),
    async alias(parsed, args, wordCount) {
      const positions = parsed.positions.slice(0, wordCount);
      const words = positions.map((position) => args[position] ?? '');
      const own = await readGhAliases(invocation);
      if (!own) return parsed.unknownWord === undefined ? undefined : { why: "gh's config.yml cannot be read" };
      const wanted = aliasKey(words);
      const aliases = [...Object.entries(own), ...Object.entries(pack.aliases ?? {})];
      const text = aliases.find(([name]) => aliasKey(splitWords(name, { comments: true }) ?? []) === wanted)?.[1];
      if (typeof text !== 'string') return undefined;
      if (wordCount === 1 && existsSync(extensionPath(invocation, wanted))) return { why: 'runs an extension' };
      return expand(
        text,
        args.filter((_, position) => !positions.includes(position)),
      );
    },
  };
}

/** An alias may sit under any spelling of a group. */
function aliasKey(words: string[]): string {
  const group = words.slice(0, -1);
  return [...(canonicalCommand('gh', group)?.command ?? group), ...words.slice(-1)].join(' ');
}

/** gh puts arguments into the text before it splits it, so one argument can become several words. */
function expand(alias: string, args: string[]): Expansion {
  if (alias.startsWith('!')) return { why: 'is an alias that runs a shell command' };
  let text = alias;
  const extra: string[] = [];
  for (const [index, argument] of args.entries()) {
    const parts = text.split(`$${index + 1}`);
    if (text.length + parts.length * argument.length > MAX_EXPANSION) return { why: 'is an alias that grows too long' };
    if (text.includes('$')) text = parts.join(argument);
    else extra.push(argument);
  }
  const words = /\$\d/.test(text) ? undefined : splitWords(text, { comments: true });
  return words?.length ? { args: [...words, ...extra] } : { why: 'is an alias that cannot be expanded' };
}
