import type { Environment } from '../classify/types';
import { programsOnPath } from './find-tool';

/** Programs without a shim that take their login from a tool's own store. */
const SHARERS = new Map([['npm', ['yarn', 'pnpm', 'bun']]]);

/** The installed programs that lose their login when this tool's is moved, as a phrase. Empty for none. */
export function sharersOf(tool: string, env: Environment): string {
  const installed = (SHARERS.get(tool) ?? []).filter((name) => programsOnPath(name, env.PATH).length > 0);
  return new Intl.ListFormat('en-GB').format(installed);
}
