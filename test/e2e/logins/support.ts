import { platform } from '../../../src/platform';
import type { GitHub, World } from '../../rig';
import { filesHolding, walk } from '../../rig/files';

/** In the world, which includes its temporary folder, and in the machine's folder in memory. */
export function filesAnywhereHolding(world: World, secret: string) {
  return [...world.filesHolding(secret), ...filesHolding(walk(platform.volatileFolder()), secret)];
}

/** The account whose credential a host got last during an action. */
export async function accountUsed(github: GitHub, action: () => Promise<unknown>) {
  const before = github.requests.length;
  await action();
  return github.accounts.get(github.requests.slice(before).at(-1)?.credential ?? '');
}
