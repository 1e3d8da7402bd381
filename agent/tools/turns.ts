let turn: Promise<unknown> = Promise.resolve();

/** Changes to a tool's own store and its logins in the vault take turns, so that none works from a stale reading. */
export function oneAtATime<T>(action: () => Promise<T>): Promise<T> {
  const result = turn.then(action);
  turn = result.catch(() => undefined);
  return result;
}
