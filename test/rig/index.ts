import { afterAll, afterEach } from '@jest/globals';
import { World, type WorldOptions } from './world';

export type { Launcher } from '../../src/demo/launcher/launcher';
export type { Outcome, Running } from '../../src/demo/launcher/running';
export { waitFor } from '../../src/demo/wait';
export { startDisplay, startKeyring } from './desktop';
export { holdsSecret } from './files';
export type { GitHub } from './github/github';
export { Screen } from './screen';
export { checkout, tools } from './tools';
export { PASSPHRASE, World, type WorldLauncher, type WorldOptions } from './world';

/** Call it at the top of a file or `describe`. The worlds that its result starts end after each test, or after all. */
export function worlds(lifetime: 'each' | 'all' = 'each') {
  const started: World[] = [];
  (lifetime === 'each' ? afterEach : afterAll)(() => Promise.all(started.splice(0).map((world) => world.stop())));
  return async (options?: WorldOptions) => {
    const world = await World.start(options);
    started.push(world);
    return world;
  };
}
