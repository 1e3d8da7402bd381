import type { Pack } from '../pack-format';
import type { Parsed } from '../parse';
import { splitWords } from '../split-words';
import type { Invocation } from '../types';
import { configReader } from './config-file';
import { declaredContext } from './declared';
import type { ToolContext } from './tool-context';

/** Each alias by its words. In this INI dialect, which is Python's, an indented line continues a value. */
const readAliases = configReader((text) => {
  const aliases = new Map<string, string>();
  let group: string[] = [];
  let last: { name: string; indent: number } | undefined;
  for (const line of text.split(/\r\n?|\n/).filter((each) => !/^\s*([#;]|$)/.test(each))) {
    const indent = line.search(/\S/);
    const [, section, key, value = ''] = /^\[(.+)\]|^([^=:]+)[=:](.*)/.exec(line.trim()) ?? [];
    if (last && indent > last.indent) aliases.set(last.name, `${aliases.get(last.name)} ${line.trim()}`.trim());
    else if (section) [group, last] = [section.trim().split(/\s+/).slice(1), undefined];
    else if (key) {
      last = { name: [...group, key.trim().toLowerCase()].join(' '), indent };
      aliases.set(last.name, value.trim());
    }
  }
  return aliases;
});

export function awsContext(pack: Pack, invocation: Invocation): ToolContext {
  const { HOME = '', AWS_CLI_AUTO_PROMPT } = invocation.env;
  const aliases = (): ReturnType<typeof readAliases> => readAliases(invocation, HOME, '.aws/cli/alias');
  return {
    ...declaredContext(pack, invocation),
    async alias({ positions: [position = -1], unknownWord = '' }, args, wordCount) {
      const text = wordCount === 1 ? (await aliases())?.get(unknownWord) : undefined;
      if (text === undefined) return undefined;
      const words = text.startsWith('!') ? undefined : splitWords(text, { comments: false });
      if (!words) return { why: 'is an alias that runs a shell command' };
      // The alias's own global flags win over those that were typed.
      if (words.some((word) => word.startsWith('--p')) && args.some((arg) => arg.startsWith('--p'))) {
        return { why: 'is an alias whose profile cannot be told' };
      }
      return { args: args.toSpliced(position, 1, ...words) };
    },
    async floor({ command: { path } }: Parsed) {
      if (AWS_CLI_AUTO_PROMPT?.toLowerCase() === 'on') return { class: 'unknown', why: 'asks what to run' };
      const all = await aliases();
      const isReplaced = !all || path.some((_, index) => all.has(path.slice(0, index + 1).join(' ')));
      return isReplaced ? { class: 'unknown', why: 'an alias may stand in its place' } : undefined;
    },
  };
}
