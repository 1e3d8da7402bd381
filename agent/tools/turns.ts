import { createQueue } from '../../src/common/queue';

/** Changes to a tool's own store and its logins in the vault take turns, so that none works from a stale reading. */
export const oneAtATime = createQueue();
