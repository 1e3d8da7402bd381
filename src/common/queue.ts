export type Queue = <T>(action: () => T | Promise<T>) => Promise<T>;

/** Runs actions one at a time, in the order given. One that fails does not stop the next. */
export function createQueue(): Queue {
  let last: Promise<unknown> = Promise.resolve();
  return (action) => {
    const result = last.then(action);
    last = result.catch(() => undefined);
    return result;
  };
}
