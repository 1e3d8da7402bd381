import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { release } from 'node:os';
import { attempt } from '../../diagnostics/error';
import { loadAddon } from '../addon';
import { bubblewrap, trialOptions } from './bubblewrap';
import { landlockAlone, SINCE_VERSION } from './landlock';
import { confinedCommand } from './runner';
import type { Confinement, Obstacle } from './types';

/** Never found through PATH, whose folders a harness may write. The second is NixOS's. */
const BWRAP_PLACES = ['/usr/bin/bwrap', '/run/current-system/sw/bin/bwrap'];
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
const TRIAL_MS = 20_000;

function bubblewrapObstacle(bwrap: string, landlock: number): Obstacle | undefined {
  const [runner, ...args] = confinedCommand(trialOptions(bwrap, landlock), []);
  const { status, stderr, error } = spawnSync(runner, args, { cwd: '/', encoding: 'utf8', timeout: TRIAL_MS });
  if (status === 0) return undefined;
  const cause = `bubblewrap fails here (${error?.message ?? stderr.trim().replace(/^bwrap: |\n[^]*/g, '')})`;
  const isRestricted = stderr?.startsWith('bwrap:') && attempt(() => readFileSync(APPARMOR_SWITCH, 'utf8')) === '1\n';
  return { cause, remedy: isRestricted ? 'Let AppArmor allow it, as docs/run.md shows.' : undefined };
}

export function linuxConfinement(): Confinement | Obstacle {
  const landlock = (loadAddon() as { landlockVersion(): number }).landlockVersion();
  const bwrap = BWRAP_PLACES.find((path) => existsSync(path));
  const obstacle = bwrap
    ? bubblewrapObstacle(bwrap, landlock)
    : { cause: 'bubblewrap is not installed', remedy: "Install the system's package `bubblewrap`." };
  if (!obstacle) return bubblewrap(bwrap ?? '', landlock);
  if (landlock >= SINCE_VERSION.sockets) {
    const shortfall = `It can open your other terminals, because ${obstacle.cause}. ${obstacle.remedy ?? ''}`;
    return { ...landlockAlone, shortfall: shortfall.trim() };
  }
  const has = landlock === 0 ? 'offers no Landlock here' : `has Landlock ${landlock}, which is not enough alone`;
  return { ...obstacle, cause: `${obstacle.cause}, and Linux ${release()} ${has}` };
}
