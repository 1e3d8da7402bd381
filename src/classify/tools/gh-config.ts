import { join, resolve } from 'node:path';
import { ghFolderOnWindows } from '../../platform/windows/environment';
import type { Invocation } from '../types';
import { configReader, type Mapping, mappingOf, yamlMapping } from './config-file';

const readAliases = configReader(async (text) => mappingOf((await yamlMapping(text)).aliases));
const readHostNames = configReader(async (text) => Object.keys(await yamlMapping(text)));

/** The `aliases` of gh's config. Undefined when the file is there and cannot be read. */
export function readGhAliases(invocation: Invocation): Promise<Mapping | undefined> {
  return readAliases(invocation, configFolder(invocation), 'config.yml');
}

/** The hosts that gh has logins for. */
export async function readGhHosts(invocation: Invocation): Promise<string[]> {
  const hosts = await readHostNames(invocation, configFolder(invocation), 'hosts.yml');
  return (hosts ?? []).map((host) => host.toLowerCase());
}

export function extensionPath({ env, cwd }: Invocation, name: string): string {
  return resolve(cwd, env.XDG_DATA_HOME || join(env.HOME ?? '', '.local/share'), 'gh/extensions', `gh-${name}`);
}

function configFolder({ env }: Invocation): string {
  return (
    env.GH_CONFIG_DIR || ghFolderOnWindows(env) || join(env.XDG_CONFIG_HOME || join(env.HOME ?? '', '.config'), 'gh')
  );
}
