import { join, sep } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { attempt } from '../../src/diagnostics/error';
import { readJson, writeJson } from '../../src/home/files';
import type { HomePaths } from '../../src/home/paths';
import { CA_VARIABLES, PROXY_VARIABLES } from '../broker/route';

/** What the next agent must know before the vault opens. An edit can grant nothing. */
export interface ProxyState {
  version: 1;
  port: number;
  isOn: boolean;
  /** Hosts that were opened, as `HOST:PORT`, so that a locked vault is reported for those. */
  opened: string[];
}

const states = new WeakMap<HomePaths, ProxyState | undefined>();
const stateFile = (paths: HomePaths): string => join(paths.proxy, 'state.json');

export const proxyUrl = (port: number): string => `http://127.0.0.1:${port}`;

/** Undefined until the proxy's first start, or when the file is damaged. */
export function proxyState(paths: HomePaths): ProxyState | undefined {
  if (!states.has(paths)) {
    const found = attempt(() => readJson(stateFile(paths))) as ProxyState | null | undefined;
    const isWhole = found?.version === 1 && Number.isInteger(found.port) && Array.isArray(found.opened);
    states.set(paths, isWhole ? found : undefined);
  }
  return states.get(paths);
}

export function saveProxyState(paths: HomePaths, state: ProxyState): void {
  states.set(paths, state);
  writeJson(stateFile(paths), state);
}

/** `env` with what `cw proxy env` set put back to the values `before`, so that the broker is never sent to itself. */
export function beyondProxy(paths: HomePaths, env: Environment, before: Environment): Environment {
  const port = proxyState(paths)?.port;
  const address = new RegExp(`(^|[/@])(127\\.0\\.0\\.1|localhost):${port}/?$`);
  const proxies = PROXY_VARIABLES.filter(
    (name) => env[name] && (env[name] === env.CW_PROXY || address.test(env[name])),
  );
  const replaced = [
    ...proxies,
    ...(proxies.length > 0 ? ['NO_PROXY', 'no_proxy'] : []),
    ...CA_VARIABLES.filter((name) => env[name]?.startsWith(paths.proxy + sep)),
  ];
  return replaced.length > 0 ? { ...env, ...Object.fromEntries(replaced.map((name) => [name, before[name]])) } : env;
}
