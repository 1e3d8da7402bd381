import { parse, patch, stringify } from '@decimalturn/toml-patch';
import { breakOf } from '../../common/user-files';
import { attempt } from '../../diagnostics/error';
import { isServerEntry, isStaleEntry } from '../mcp-entry';
import type { Format, TomlContent } from './types';

type Table = Record<string, unknown>;

export function tomlTable(keys: string[], entry: Table): string {
  return `[${keys.join('.')}]\n${stringify(entry, { inlineTableStart: 0, bracketSpacing: false }).trimEnd()}\n`;
}

/** The file's data, with a table of servers even where it has none. */
function read(text: string, [section = '', name = '']: string[]): { data: Table; servers: Table; name: string } {
  let data: Table;
  try {
    data = parse(text) as Table;
  } catch (error) {
    // The library's message quotes the line, which may hold a key.
    throw new SyntaxError(`line ${(error as { line?: number }).line ?? 1} is not valid TOML`);
  }
  const servers = (data[section] ??= {});
  if (typeof servers !== 'object' || Array.isArray(servers)) throw new SyntaxError(`${section} is not a table`);
  return { data, servers: servers as Table, name };
}

function entryIn(text: string, keys: string[]): unknown {
  const { servers, name } = read(text, keys);
  return servers[name];
}

/** The same for two files that say the same, wherever the servers stand. */
function meaningOf({ data, servers }: ReturnType<typeof read>): string {
  const settings = Object.entries(data).filter(([, value]) => value !== servers);
  return JSON.stringify([settings, servers], (_key, value: unknown) =>
    typeof value === 'bigint' ? `${value}` : value,
  );
}

/** `plain`, where that changes just this entry. An inline or hand-edited table takes the library's patch. */
function rewrite(text: string, plain: string, keys: string[], entry?: Table): string {
  const wanted = read(text, keys);
  delete wanted.servers[wanted.name];
  if (entry) wanted.servers[wanted.name] = entry;
  const isRight = (candidate: string): boolean => attempt(() => meaningOf(read(candidate, keys))) === meaningOf(wanted);
  const result = isRight(plain) ? plain : patch(text, wanted.data);
  if (!isRight(result)) throw new SyntaxError(`${keys.join('.')} cannot be changed without changing other settings`);
  return result;
}

const tableFor = (text: string, { keys, entry }: TomlContent): string =>
  tomlTable(keys, entry).replaceAll('\n', breakOf(text));

export const tomlFormat: Format<TomlContent> = {
  add(text, content, scaffold) {
    const held = entryIn(text, content.keys);
    if (held !== undefined && !isStaleEntry(held)) return { text, added: content };
    scaffold.lead = breakOf(text).repeat(text === '' ? 0 : text.endsWith('\n') ? 1 : 2);
    const plain = text + scaffold.lead + tableFor(text, content);
    return { text: rewrite(text, plain, content.keys, content.entry), added: content };
  },

  remove(text, content, { lead = '' }) {
    if (!isServerEntry(entryIn(text, content.keys))) return text;
    const [before = '', after = ''] = text.split(lead + tableFor(text, content));
    const lineEnd = before && after && !before.endsWith('\n') ? breakOf(text) : '';
    return rewrite(text, before + lineEnd + after, content.keys);
  },
};
