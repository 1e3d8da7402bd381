import { setTimeout as pause } from 'node:timers/promises';

const POLL_MS = 20;
const PATIENCE_MS = 60_000;

/** Polls until `check` gives a truthy value, and returns it. `what` completes "gave up waiting for". */
export async function waitFor<T>(what: string | (() => string), check: () => T | Promise<T>): Promise<NonNullable<T>> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const value = await check();
    if (value) return value;
    await pause(POLL_MS);
  }
  throw new Error(`gave up waiting for ${typeof what === 'string' ? what : what()}`);
}
