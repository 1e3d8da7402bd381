import type { Inspection } from '../../src/classify/inspect';
import type { Call } from '../call';
import { authorize, type Request } from '../pipeline';
import type { Run } from './runs';

/** Notices and cards go to the helper, which shares the command's terminal and standard error. */
export function asRead({ request }: Run, { emit, closed }: Call): Request {
  const inspection: Inspection = { ...request.inspection, class: 'read', why: 'a server asked it for a credential' };
  return { ...request, call: { ...request.call, emit, closed }, inspection };
}

/** A run that started without a decision is decided as a read, once. */
export async function approveOnDemand(run: Run, call: Call): Promise<void> {
  if (run.approved) return;
  await (run.decision ??= authorize(asRead(run, call)).then(({ by, target }) => {
    Object.assign(run, { approved: true, carded: by === 'person', target });
  }));
}
