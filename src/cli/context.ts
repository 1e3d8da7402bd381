import type { Environment } from '../classify/types';
import type { HomePaths } from '../home/paths';
import type { Api } from '../protocol/api';
import { type Build, thisBuild } from './build';
import { call } from './client';

/** What a command's longer work is handed: its place, and a way to the agent. */
export interface CommandContext {
  paths: HomePaths;
  env: Environment;
  cwd: string;
  build: Build;
  call<M extends keyof Api>(method: M, params: Api[M]['params']): Promise<Api[M]['result']>;
}

export function commandContext(paths: HomePaths): CommandContext {
  const place = { paths, env: process.env, cwd: process.cwd(), build: thisBuild() };
  return { ...place, call: (method, params) => call(paths, method, params) };
}
