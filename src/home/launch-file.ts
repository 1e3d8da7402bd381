import { attempt } from '../diagnostics/error';
import { readJson, writeJson } from './files';
import type { HomePaths } from './paths';

/** What the runner needs without an agent. Nothing here is trusted with a credential. */
export interface LaunchFile {
  version: 1;
  node: string;
  /** Entry points of `cw`, of which the first that exists is used: the installed package, then the home's copy. */
  cli: string[];
  /** For a package in a version's own folder: the builds in all such folders so far. Any other there is an upgrade. */
  knownBuilds?: string[];
  tools: Record<string, { path: string; localVerbs: string[] }>;
}

export function readLaunchFile(paths: HomePaths): LaunchFile | undefined {
  return attempt(() => readJson(paths.launch) as LaunchFile | undefined);
}

export function writeLaunchFile(paths: HomePaths, launch: LaunchFile): void {
  writeJson(paths.launch, launch);
}
