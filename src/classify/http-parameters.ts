import { attempt } from '../diagnostics/error';
import type { HttpRule } from './pack-format';
import type { HttpFacts } from './types';

/** Names and values. A name may come more than once, from the address and from the body. */
export type Parameters = [string, unknown][];

const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/gs;

export function headerValues(facts: HttpFacts, name: string): string[] {
  return Object.entries(facts.headers).flatMap(([key, value]) => (key.toLowerCase() === name ? (value ?? []) : []));
}

/** The parameters of each request in a body, which may be a batch. Undefined when the body cannot be read. */
export function parametersOf(facts: HttpFacts): Parameters[] | undefined {
  const { body } = facts;
  if (body === undefined) return undefined;
  const json = body.trim() === '' ? {} : parseJson(body);
  const requests: unknown[] = Array.isArray(json) ? json : [json];
  if (requests.length === 0 || !requests.every(isObject)) return undefined;
  // A body can be valid JSON and a form at once, and then the server's choice is not known.
  const mayBeForm = headerValues(facts, 'content-type').some((type) => !/^[\w/.+-]*json\b/i.test(type));
  if (headerValues(facts, 'content-type').some((type) => /multipart/i.test(type))) return undefined;
  const shared = [...queryOf(facts), ...(mayBeForm ? new URLSearchParams(body) : [])];
  return requests.map((request) => [...shared, ...Object.entries(request)]);
}

export function queryOf(facts: HttpFacts): URLSearchParams {
  return new URLSearchParams(/\?(.*)/s.exec(facts.path)?.[1]?.replaceAll(';', '&'));
}

/** Undefined for what is not JSON, or has a key twice in one object: parsers differ on which of the two counts. */
export function parseJson(text: string): unknown {
  return attempt(() => {
    const value: unknown = JSON.parse(text);
    const objects: Set<string>[] = [];
    for (const [token, string, colon] of text.matchAll(JSON_TOKEN)) {
      if (token === '{') objects.push(new Set());
      if (token === '}') objects.pop();
      if (!string || !colon) continue;
      const key = fold(JSON.parse(string) as string);
      if (objects.at(-1)?.has(key)) return undefined;
      objects.at(-1)?.add(key);
    }
    return value;
  });
}

export function valuesOf(parameters: Parameters, name: string): unknown[] {
  return parameters.filter(([key]) => fold(key) === fold(name)).map(([, value]) => value);
}

/** For a value that narrows what a request does: it counts only when no server could miss it or take another. */
export function certainText(parameters: Parameters, name: string): string | undefined {
  const [value, ...others] = valuesOf(parameters, name);
  const certain = others.length === 0 && parameters.some(([key]) => key === name);
  return certain && typeof value === 'string' ? value : undefined;
}

/** Parameters that cannot be read might be anything, so then every rule applies. */
export function appliesTo({ fields, harmless = [] }: HttpRule, parameters: Parameters | undefined): boolean {
  if (!fields || !parameters) return true;
  const values = fields.flatMap((name) => valuesOf(parameters, name));
  return values.some((value) => value !== null && !harmless.some((each) => each === value));
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function fold(name: string): string {
  return name.toUpperCase();
}
