import { isDeepStrictEqual } from 'node:util';
import { breakOf } from '../../common/user-files';
import { isServerEntry, isStaleEntry, nested } from '../mcp-entry';
import { insideOf, type Node, nodeAt, treeOf, valueOf, withChild, withInside, without } from './json-text';
import type { Format, JsonContent, JsonItem, Scaffold } from './types';

const VERSION = ['version'];
const find = (text: string, keys: readonly string[]): Node | undefined => nodeAt(treeOf(text), keys);

/** The nodes in an array that are CmdWarden's. A group of hooks that someone added to is not, but its hook is. */
function ownItems(array: Node | undefined, value: unknown, mark: string | undefined): Node[] {
  const items = (array?.type === 'array' && array.children) || [];
  if (!mark) return items.filter((item) => isDeepStrictEqual(valueOf(item), value));
  return items.flatMap((item) => {
    const group = nodeAt(item, ['hooks']);
    if (!group) return Object.values(valueOf(item) ?? {}).some((each) => `${each}`.includes(mark)) ? [item] : [];
    const own = ownItems(group, value, mark);
    return own.length > 0 && own.length === group.children?.length ? [item] : own;
  });
}

function ownNode(text: string, { at, key, value }: JsonItem, mark: string | undefined): Node | undefined {
  if (key === undefined) return ownItems(find(text, at), value, mark)[0];
  const node = find(text, [...at, key]);
  return node && isServerEntry(valueOf(node)) ? node : undefined;
}

function insert(text: string, { at, key, value }: JsonItem, scaffold: Scaffold): string {
  const root = treeOf(text);
  let depth = at.length;
  while (!nodeAt(root, at.slice(0, depth))) depth--;
  const place = at.slice(0, depth);
  const container = nodeAt(root, place) as Node;
  const wanted = depth === at.length && key === undefined ? 'array' : 'object';
  if (container.type !== wanted) throw new SyntaxError(`${place.join('.') || 'its top level'} is not an ${wanted}`);

  const inside = insideOf(text, container);
  if (!inside.trim()) scaffold.blanks[JSON.stringify(place)] = inside;
  for (let made = depth + 1; made <= at.length; made++) scaffold.created.push(at.slice(0, made));
  if (depth === at.length) return withChild(text, container, key, value);
  return withChild(text, container, at[depth], nested(at.slice(depth + 1), key ? { [key]: value } : [value]));
}

/** Removes the containers that were made and are empty again, and gives the others their old space. */
function tidy(start: string, scaffold: Scaffold): string {
  let text = start;
  const isEmpty = (node: Node): boolean => Boolean(node.children) && !insideOf(text, node).trim();
  const isVersion = (keys: string[]): boolean => isDeepStrictEqual(keys, VERSION);
  // A container comes after those around it, and the version before its hooks.
  for (const keys of scaffold.created.toReversed()) {
    const node = find(text, keys);
    if (node && (isVersion(keys) ? !find(text, ['hooks']) : isEmpty(node))) text = without(text, node);
  }
  scaffold.created = scaffold.created.filter((keys) => find(text, keys));
  for (const [place, inside] of Object.entries(scaffold.blanks)) {
    const node = find(text, JSON.parse(place) as string[]);
    if (node && isEmpty(node)) text = withInside(text, node, inside);
  }
  return scaffold.lead && text.endsWith(scaffold.lead) ? text.slice(0, -scaffold.lead.length) : text;
}

export const jsonFormat: Format<JsonContent> = {
  add(start, content, scaffold) {
    let text = start;
    if (!treeOf(text)) {
      const eol = breakOf(text);
      scaffold.lead = `${text && !text.endsWith('\n') ? eol : ''}{}${eol}`;
      text += scaffold.lead;
    }
    if (content.version && !find(text, ['hooks']) && !find(text, VERSION)) {
      text = insert(text, { at: [], key: 'version', value: content.version }, scaffold);
      scaffold.created.push(VERSION);
    }
    const items: JsonItem[] = [];
    for (const item of content.items) {
      const held = item.key === undefined ? ownNode(text, item, content.mark) : find(text, [...item.at, item.key]);
      if (held && !isStaleEntry(valueOf(held))) continue;
      text = insert(held ? without(text, held) : text, item, scaffold);
      items.push(item);
    }
    return { text, added: { ...content, items } };
  },

  remove(start, { items, mark }, scaffold) {
    let text = start;
    for (const item of items) {
      for (let node; (node = ownNode(text, item, mark));) text = without(text, node);
    }
    return text === start ? text : tidy(text, scaffold);
  },
};
