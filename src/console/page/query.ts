import { useEffect, useRef, useState } from 'react';
import { type CwError, toCwError } from '../../diagnostics/error';
import { call, connection, type Methods } from './link';
import { createStore } from './store';

export interface Query<Result> {
  data?: Result;
  error?: CwError;
  /** There is no answer yet for these parameters, so `data` may be for earlier ones. */
  isPending: boolean;
  isFetching: boolean;
}

const changes = createStore(0);

/** After an action, or a return to the window: files may have changed that the agent does not watch. */
export function refreshAll(): void {
  changes.set(changes.get() + 1);
}
addEventListener('focus', refreshAll);

/**
 * Asks again whenever that store changes. New parameters cancel a request; a new stamp waits for it, so that a busy
 * log cannot starve a long search.
 */
export function useQuery<Name extends keyof Methods>(
  method: Name,
  params: Methods[Name]['params'],
  follows: 'vault' | 'audit' = 'vault',
): Query<Methods[Name]['result']> {
  const { live, problem } = connection.use();
  const key = JSON.stringify(params);
  const stamp = `${live?.stamps[follows]} ${changes.use()}`;
  const [state, setState] = useState<{ key?: string; stamp?: string; data?: Methods[Name]['result']; error?: CwError }>(
    {},
  );
  const flight = useRef<AbortController>(undefined);

  useEffect(
    () => () => {
      flight.current?.abort();
      flight.current = undefined;
    },
    [key],
  );
  const isCurrent = state.key === key && state.stamp === stamp;
  useEffect(() => {
    if (problem || isCurrent || flight.current) return;
    const own = (flight.current = new AbortController());
    const land = (outcome: typeof state): void => {
      if (own.signal.aborted) return;
      flight.current = undefined;
      setState((before) => ({ key, stamp, data: before.data, ...outcome }));
    };
    call(method, params, own.signal).then(
      (data) => land({ data }),
      (error: unknown) => land({ error: toCwError(error) }),
    );
  }, [key, stamp, state, problem]);

  return { data: state.data, error: state.error, isPending: state.key !== key, isFetching: !isCurrent };
}
