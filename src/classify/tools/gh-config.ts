import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attempt } from '../../diagnostics/error';
import { isObject } from '../http-parameters';
import type { Invocation } from '../types';

type Mapping = Record<string, unknown>;

const MAX_BYTES = 1 << 20;
const MAX_CACHED = 16;
const cache = new Map<string, { stamp: string; mapping: Mapping | undefined }>();

/** The `aliases` of gh's config. Undefined when the file is there and cannot be read. */
export async function readGhAliases(invocation: Invocation): Promise<Mapping | undefined> {
  return readPart(invocation, 'config.yml', ({ aliases }) => (isObject(aliases) ? aliases : {}));
}

/** The hosts that gh has logins for. Only their names are kept, since the file may hold tokens. */
export async function readGhHosts(invocation: Invocation): Promise<string[]> {
  const names = (hosts: Mapping): Mapping => Object.fromEntries(Object.keys(hosts).map((host) => [host, true]));
  return Object.keys((await readPart(invocation, 'hosts.yml', names)) ?? {}).map((host) => host.toLowerCase());
}

export function extensionPath({ env, cwd }: Invocation, name: string): string {
  return resolve(cwd, env.XDG_DATA_HOME || join(env.HOME ?? '', '.local/share'), 'gh/extensions', `gh-${name}`);
}

async function readPart(
  { env, cwd }: Invocation,
  file: string,
  pick: (all: Mapping) => Mapping,
): Promise<Mapping | undefined> {
  const folder = env.GH_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(env.HOME ?? '', '.config'), 'gh');
  const path = resolve(cwd, folder, file);
  const stats = attempt(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
  if (!stats) return {};
  if (!stats.isFile() || stats.size > MAX_BYTES) return undefined;
  const stamp = `${stats.dev}:${stats.ino}:${stats.size}:${stats.ctimeNs}`;
  const cached = cache.get(path);
  if (cached?.stamp === stamp) return cached.mapping;
  const text = attempt(() => readFileSync(path, 'utf8'));
  const { parse } = await import('../../logins/yaml');
  const all: unknown =
    text === undefined ? undefined : attempt(() => parse(text, { schema: 'failsafe', logLevel: 'error' }) ?? {});
  const mapping = isObject(all) ? pick(all) : undefined;
  if (cache.size === MAX_CACHED) cache.clear();
  cache.set(path, { stamp, mapping });
  return mapping;
}
