import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { attempt } from '../../diagnostics/error';
import { isObject } from '../http-parameters';
import type { Invocation } from '../types';

export type Mapping = Record<string, unknown>;

const MAX_BYTES = 8 << 20;
const MAX_CACHED = 16;

/**
 * Reads a part of one kind of config file, and keeps that part until the file changes. `pick` must leave tokens out.
 * A missing file reads as an empty one, and one that is there and cannot be read as undefined.
 */
export function configReader<Part>(
  pick: (text: string) => Part | Promise<Part>,
): (invocation: Invocation, ...path: string[]) => Promise<Part | undefined> {
  const cache = new Map<string, { stamp: string; part: Part | undefined }>();
  return async ({ cwd }, ...parts) => {
    const path = resolve(cwd, ...parts);
    const stats = attempt(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
    if (stats && (!stats.isFile() || stats.size > MAX_BYTES)) return undefined;
    const stamp = stats ? `${stats.dev}:${stats.ino}:${stats.size}:${stats.ctimeNs}` : '';
    const cached = cache.get(path);
    if (cached?.stamp === stamp) return cached.part;
    const read = async (): Promise<Part> => pick(stats ? readFileSync(path, 'utf8').replace(/^\uFEFF/, '') : '');
    const part = await read().catch(() => undefined);
    if (cache.size === MAX_CACHED) cache.clear();
    cache.set(path, { stamp, part });
    return part;
  };
}

export async function yamlMapping(text: string): Promise<Mapping> {
  if (text === '') return {};
  const { parse } = await import('../../logins/yaml');
  const all: unknown = parse(text, { schema: 'failsafe', logLevel: 'error' }) ?? {};
  if (!isObject(all)) throw new TypeError('not a mapping');
  return all;
}

export const jsonMapping = (text: string): Mapping => mappingOf(JSON.parse(text || '{}'));
export const mappingOf = (value: unknown): Mapping => (isObject(value) ? value : {});
export const mappingsOf = (value: unknown): Mapping[] => (Array.isArray(value) ? value.map(mappingOf) : []);
export const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);
