import { stricter } from '../classes';
import { classifyRequest } from '../http';
import { isObject } from '../http-parameters';
import type { Pack } from '../pack-format';
import { lastValue, type Parsed } from '../parse';
import type { HttpClassification, HttpFacts } from '../types';

const LITERALS = new Map<string, unknown>([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const BRANCH_PLACEHOLDER = /\{branch\}|:branch\b/g;
/** Stands for a value that gh takes from a file or from the clone. As a ref, it could be any. */
const UNSEEN = '*';
const MAX_KEY_PARTS = 100;

export function isApiCall(pack: Pack, parsed: Parsed): boolean {
  return pack.tool === 'gh' && parsed.command.path[0] === 'api';
}

/** Classifies `gh api` by the request that it will send, with the tables that the broker uses. */
export async function classifyApiCall(pack: Pack, parsed: Parsed): Promise<HttpClassification> {
  if (parsed.operands.length !== 1) return { class: 'unknown', why: 'needs exactly one endpoint' };
  const fields = fieldsOf(parsed);
  const verdict = await classifyRequest(pack, requestOf(parsed, fields));
  if (!lastValue(parsed, 'input') && !fields.some(({ fromFile }) => fromFile)) return verdict;
  const hidesQuery =
    parsed.operands[0] === 'graphql' && fields.some(({ key, fromFile }) => fromFile && key === 'query');
  if (verdict.class !== 'read' && !hidesQuery) return verdict;
  return stricter(verdict, { ...verdict, class: 'unknown', why: 'sends the contents of a file or of standard input' });
}

interface Field {
  key: string;
  value: unknown;
  fromFile: boolean;
}

function fieldsOf(parsed: Parsed): Field[] {
  return ['raw-field', 'field'].flatMap((flag) =>
    (parsed.flags.get(flag) ?? []).map((field) => {
      const [, key = '', text = ''] = /^([^=]*)=?(.*)$/s.exec(field) ?? [];
      if (flag === 'raw-field') return { key, value: text, fromFile: false };
      if (text.startsWith('@')) return { key, value: UNSEEN, fromFile: true };
      const value = LITERALS.has(text) ? LITERALS.get(text) : text.replace(BRANCH_PLACEHOLDER, UNSEEN);
      return { key, value, fromFile: false };
    }),
  );
}

function requestOf(parsed: Parsed, fields: Field[]): HttpFacts {
  const endpoint = (parsed.operands[0] ?? '').replace(BRANCH_PLACEHOLDER, UNSEEN);
  const input = lastValue(parsed, 'input');
  const method = (lastValue(parsed, 'method') ?? (input || fields.length > 0 ? 'POST' : '')).toUpperCase() || 'GET';
  const headers = new Map<string, string[]>();
  for (const header of parsed.flags.get('header') ?? []) {
    const [, name = '', value = ''] = /^([^:]*):?(.*)$/s.exec(header) ?? [];
    const values = headers.get(name) ?? [];
    values.push(value.trim());
    headers.set(name, values);
  }
  const request = { method, path: endpoint, headers: Object.fromEntries(headers) };
  if (input || method === 'GET') {
    const query = new URLSearchParams(fields.map(({ key, value }): [string, string] => [key, String(value)]));
    const path = `${endpoint}${endpoint.includes('?') ? '&' : '?'}${query}`;
    return { ...request, path, body: input ? undefined : '' };
  }
  const { query, operationName, ...variables } = nest(fields);
  const body = endpoint === 'graphql' ? { query, operationName, variables } : { query, operationName, ...variables };
  return { ...request, body: JSON.stringify(body) };
}

/** Turns `a[b]=c` into objects. A repeated key makes a plain list, since no rule depends on a value's place in one. */
function nest(fields: Field[]): Record<string, unknown> {
  const root: Record<string, unknown> = Object.create(null);
  for (const { key, value } of fields) {
    const names = key.split(/[[\]]/, MAX_KEY_PARTS).filter(Boolean);
    const last = names.pop() ?? '';
    let object = root;
    for (const name of names) {
      if (!isObject(object[name])) object[name] = Object.create(null);
      object = object[name] as Record<string, unknown>;
    }
    const earlier = object[last];
    if (Array.isArray(earlier)) earlier.push(value);
    else object[last] = last in object ? [earlier, value] : value;
  }
  return root;
}
