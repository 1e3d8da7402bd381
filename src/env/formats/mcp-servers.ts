import { type Node, type ParseError, parseTree } from 'jsonc-parser/lib/esm/main.js';
import { attempt, CwError } from '../../diagnostics/error';
import { positionsIn } from '../text-file';

/** A string in the file, with its quotes inside `start` and `end`. */
export interface Word {
  value: string;
  start: number;
  end: number;
}

/** An MCP server that the harness starts as a program. */
export interface Server {
  command: Word;
  args: Word[];
  /** Just inside the bracket of `args`. Absent when there is none, and `inline` when the command is its first word. */
  argsAt?: number | 'inline';
  env: (Word & { key: string })[];
}

const isString = (node?: Node): node is Node => node?.type === 'string';
const wordOf = ({ value, offset, length }: Node): Word => ({
  value: value as string,
  start: offset,
  end: offset + length,
});
const fieldsOf = (node?: Node): [string, Node | undefined][] =>
  node?.type === 'object'
    ? (node.children ?? []).map(({ children }) => [children?.[0]?.value as string, children?.[1]])
    : [];

function serverOf(node?: Node): Server[] {
  const fields = new Map(fieldsOf(node));
  const [command, args] = [fields.get('command'), fields.get('args')];
  const isInline = command?.type === 'array';
  const words = isInline ? (command.children ?? []) : [command, ...(args?.children ?? [])];
  if (!words.every(isString) || (args && args.type !== 'array')) return [];
  const [first, ...rest] = words.map(wordOf);
  const env = fieldsOf(fields.get('env') ?? fields.get('environment')).flatMap(([key, value]) =>
    isString(value) ? [{ key, ...wordOf(value) }] : [],
  );
  return first ? [{ command: first, args: rest, argsAt: isInline ? 'inline' : args && args.offset + 1, env }] : [];
}

function serversBelow(node?: Node): Server[] {
  return fieldsOf(node).flatMap(([key, value]) => [
    ...(/^(?:mcpServers|servers|mcp|context_servers)$/.test(key)
      ? fieldsOf(value).flatMap(([, each]) => serverOf(each))
      : []),
    ...serversBelow(value),
  ]);
}

function jsonServers(path: string, text: string): Server[] {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\uFEFF/, ' '), errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0])
    throw new CwError('CW_CONFIG', `${path}, line ${positionsIn(text)(errors[0].offset).line}: this is not JSON`);
  return serversBelow(tree);
}

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;
const TOML_SERVER = /^\uFEFF?\[mcp_servers\.([\w-]+|"[^"]+")\][^]*?(?=^\[(?!mcp_servers\.\1\.)|(?![^]))/gm;
const TOML_COMMAND = new RegExp(String.raw`^command[ \t]*=[ \t]*(${STRING})(?!["'])`, 'dm');
const TOML_ARGS = new RegExp(String.raw`^args[ \t]*=[ \t]*\[((?:${STRING}|[\s,])*)\]`, 'dm');
const TOML_ENV = new RegExp(
  String.raw`^env[ \t]*=[ \t]*\{((?:${STRING}|[\w\s,=])*)\}|^\[.*\.env\]((?:(?!^\[)[^])*)`,
  'dm',
);
const TOML_PAIR = new RegExp(String.raw`#.*|"?(\w+)"?[ \t]*=[ \t]*(${STRING})(?!["'])`, 'g');

function tomlWord(spelling: string, end: number): Word {
  const value = spelling.startsWith("'") ? spelling.slice(1, -1) : attempt(() => JSON.parse(spelling) as string);
  return { value: value ?? '', start: end - spelling.length, end };
}

/** Only the layouts that Codex writes and documents. A secret in any other is reported, and left to the person. */
function tomlServers(text: string): Server[] {
  return [...text.matchAll(TOML_SERVER)].flatMap(({ 0: table, index }) => {
    const group = (pattern: RegExp): { body: string; at: number } | undefined => {
      const [from, to] = pattern.exec(table)?.indices?.slice(1).find(Boolean) ?? [];
      return from === undefined ? undefined : { body: table.slice(from, to), at: index + from };
    };
    const [command, args, env] = [group(TOML_COMMAND), group(TOML_ARGS), group(TOML_ENV)];
    if (!command || !env || (!args && /^\s*"?args\b/m.test(table))) return [];
    const endOf = (match: RegExpExecArray, at = 0): number => at + match.index + match[0].length;
    return {
      command: tomlWord(command.body, command.at + command.body.length),
      args: [...(args?.body ?? '').matchAll(new RegExp(STRING, 'g'))].map((word) =>
        tomlWord(word[0], endOf(word, args?.at)),
      ),
      argsAt: args?.at,
      env: [...env.body.matchAll(TOML_PAIR)].flatMap((pair) =>
        pair[1] && pair[2] ? [{ key: pair[1], ...tomlWord(pair[2], endOf(pair, env.at)) }] : [],
      ),
    };
  });
}

export function serversIn(path: string, text: string): Server[] {
  if (path.endsWith('.toml')) return tomlServers(text);
  return /\.jsonc?$/.test(path) ? jsonServers(path, text) : [];
}
