import { basename } from 'node:path';
import type Conf from 'conf';
import type { HomePaths } from './paths';

/** What must be readable while the vault is locked. An edit here can grant nothing. */
export interface Settings {
  /** Where the keyring was last reached from a terminal, since a harness may blank its own address. */
  sessionBus?: string;
}

export async function openSettings(paths: HomePaths): Promise<Conf<Settings>> {
  const { default: Store } = await import('conf');
  return new Store<Settings>({
    cwd: paths.root,
    configName: basename(paths.settings, '.json'),
    clearInvalidConfig: true,
    configFileMode: 0o600,
  });
}
