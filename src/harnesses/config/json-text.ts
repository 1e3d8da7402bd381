// Adds to and removes from JSON with comments, such that a removal takes out exactly the bytes that were added.
// jsonc-parser's own `modify` reformats the neighbours of an edit.
import { createScanner, getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser/lib/esm/main.js';
import { breakOf } from '../../common/user-files';

export type { Node };

const endOf = ({ offset, length }: Node): number => offset + length;
const splice = (text: string, from: number, to: number, added = ''): string =>
  text.slice(0, from) + added + text.slice(to);
const spaceStart = (text: string, before: number): number => text.slice(0, before).trimEnd().length;
const lineStart = (text: string, offset: number): number => text.lastIndexOf('\n', offset) + 1;
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? '';

export const valueOf = (node: Node): unknown => JSON.parse(JSON.stringify(getNodeValue(node)));

/** Undefined for a text of only space and comments. Throws SyntaxError. */
export function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw new SyntaxError(`line ${text.slice(0, errors[0].offset).split('\n').length} is not valid JSON`);
  return root;
}

/** Of a key that is there twice, programs read the last. */
export function nodeAt(from: Node | undefined, keys: readonly string[]): Node | undefined {
  const member = (node: Node | undefined, key: string): Node | undefined =>
    node?.type === 'object' ? node.children?.findLast((each) => each.children?.[0]?.value === key) : undefined;
  return keys.reduce((node, key) => member(node, key)?.children?.[1], from);
}

/** What stands between a container's brackets. */
export function insideOf(text: string, container: Node): string {
  return text.slice(container.offset + 1, endOf(container) - 1);
}

export function withInside(text: string, container: Node, inside: string): string {
  return splice(text, container.offset + 1, endOf(container) - 1, inside);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

/** Adds a last member to an object, or without `key` a last item to an array, in the style of its neighbours. */
export function withChild(text: string, container: Node, key: string | undefined, value: unknown): string {
  const eol = breakOf(text);
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const last = container.children?.at(-1);
  const outer = indentAt(text, container.offset);
  const at = spaceStart(text, endOf(container) - 1);
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const isOneLine = !insideOf(text, container).includes('\n');
  const indent = last && lineStart(text, last.offset) > container.offset ? indentAt(text, last.offset) : outer + unit;
  const child =
    last && isOneLine
      ? ` ${label}${JSON.stringify(value)}`
      : `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll('\n', eol + indent);
  // Only a blank container gets its old inside back, so one with a comment gains no line break.
  const isBlank = at === container.offset + 1;
  if (!last) return splice(text, at, at, child + (isOneLine && isBlank ? eol + outer : ''));
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${child},`);
  return splice(splice(text, at, at, child), endOf(last), endOf(last), ',');
}

/** Takes a value out of its container, with its key and one comma. Comments around it stay. */
export function without(text: string, value: Node): string {
  const child = value.parent?.type === 'property' ? value.parent : value;
  const siblings = child.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(child) - 1];
  const own = commaAfter(text, child);
  const comma = own ?? (previous && commaAfter(text, previous));
  const start = spaceStart(text, child.offset);
  // The line break before it may be what ends a comment.
  const endsComment = text.slice(lineStart(text, start - 1), start).includes('//');
  const endsLine = /^,?[ \t]*\r?\n/.test(text.slice(endOf(child)));
  const from = endsComment && !endsLine && text.slice(start, child.offset).includes('\n') ? child.offset : start;
  if (own !== undefined) return splice(splice(text, own, own + 1), from, endOf(child));
  const rest = splice(text, from, endOf(child));
  return comma === undefined ? rest : splice(rest, comma, comma + 1);
}
