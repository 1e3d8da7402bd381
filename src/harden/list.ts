import { isBuiltIn, packFor, packNames } from '../classify/packs';
import type { Environment } from '../classify/types';
import { attempt } from '../diagnostics/error';
import { readJson } from '../home/files';
import { readLaunchFile } from '../home/launch-file';
import type { HomePaths } from '../home/paths';
import { loadPacksAsFound } from '../packs/kept';
import { isWindows } from '../platform/choose';
import { findRealTool } from './find-tool';
import type { JournalData } from './journal';
import { pinStamp } from './pin';
import { checkedTools, isGatedOnly } from './stores';

export interface ToolState {
  tool: string;
  installed: boolean;
  /** The real program: the pinned one, or the first on PATH. */
  path: string | null;
  hardened: boolean;
  /** Hardened with `--keep-login`, so its own store still holds the credential. */
  keepLogin: boolean;
  /** Its runs get a placeholder, never the value. False until it is hardened. */
  sealed: boolean;
  /** What a run holds once the tool is hardened. */
  runs: string;
}

const SEALED = 'a placeholder';
const UNSEALED = isWindows ? ['docker', 'gh'] : ['docker'];
const RUNS: Record<string, string> = {
  ...(isWindows && { gh: 'the token, masked in its output' }),
  docker: 'the password, for your own daemons only',
  ssh: 'signatures, never a key',
};
/** These go on reading their own store under `--keep-login`. */
const READS_OWN_STORE = ['az', 'aws', 'kubectl'];

/** Every tool that has a pack. It needs no agent and no vault, and starts no program. */
export function toolStates(paths: HomePaths, env: Environment): ToolState[] {
  const pinned = readLaunchFile(paths)?.tools ?? {};
  const journal = attempt(() => readJson(paths.journal) as Partial<JournalData> | undefined);
  return packNames().map((tool) => {
    const pin = Object.hasOwn(pinned, tool) ? pinned[tool]?.path : undefined;
    const path = (pin && pinStamp(pin) ? pin : findRealTool(tool, env.PATH, paths)) ?? null;
    const keepLogin = Boolean(pin && journal?.tools?.[tool]?.keepLogin);
    const isOwn =
      isGatedOnly(tool) || (isBuiltIn(tool) ? keepLogin && READS_OWN_STORE.includes(tool) : !packFor(tool)?.credential);
    const runs = isOwn ? 'the credential, from its own store' : (RUNS[tool] ?? SEALED);
    const sealed = Boolean(pin) && !isOwn && !UNSEALED.includes(tool);
    return { tool, installed: path !== null, path, hardened: Boolean(pin), keepLogin, sealed, runs };
  });
}

/** For `cw` itself, which has not loaded the user's packs. With `tools`, only those. */
export function toolStatesAsFound(paths: HomePaths, env: Environment, tools: string[]): ToolState[] {
  loadPacksAsFound(paths);
  const wanted = tools.length > 0 ? checkedTools(tools) : packNames();
  return toolStates(paths, env).filter(({ tool }) => wanted.includes(tool));
}
