import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { HomePaths } from '../home/paths';
import { shimFile } from '../platform/files';
import type { McpSupport } from './types';

export const SERVER_NAME = 'cmdwarden';

export interface Server {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** The home's own `cw` finds that home by itself, which matters where a harness passes on no variables. */
export function ownServer(paths: HomePaths): Server {
  return { command: shimFile(paths, 'cw'), args: ['mcp', 'serve'], env: {} };
}

export function mcpEntry({ fields, oneList }: McpSupport, { command, args, env }: Server): Record<string, unknown> {
  const variables = Object.keys(env).length > 0 && { [oneList ? 'environment' : 'env']: env };
  return { ...fields, ...(oneList ? { command: [command, ...args] } : { command, args }), ...variables };
}

function wordsOf(entry: unknown): unknown[] {
  const { command, args } = (entry ?? {}) as Record<string, unknown>;
  return [command, args].flat();
}

/** Whether an entry starts `cw mcp serve`, by whatever program. */
export function isServerEntry(entry: unknown): boolean {
  return / mcp serve\b/.test(wordsOf(entry).join(' '));
}

/** An entry of a home that has since moved. One that works is the person's, however it differs. */
export function isStaleEntry(entry: unknown): boolean {
  const program = `${wordsOf(entry)[0]}`;
  return isServerEntry(entry) && isAbsolute(program) && !existsSync(program);
}

/** `value` under each of `keys` in turn. */
export function nested(keys: readonly string[], value: unknown): unknown {
  return keys.reduceRight((inner, key) => ({ [key]: inner }), value);
}
