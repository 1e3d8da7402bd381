import { CwError } from '../../diagnostics/error';
import type { Api } from '../../protocol/api';
import type { LiveState, PageApi, PageSession } from '../../protocol/console';
import { errorIn } from '../../protocol/error-frame';
import type { ErrorFrame } from '../../protocol/frames';
import { createStore } from './store';

export type Methods = Api & PageApi;

export interface Connection {
  /** The last that the agent sent. */
  live?: LiveState;
  /** Why the page is not connected now. */
  problem?: CwError;
  /** Trying again cannot help. */
  isOver?: boolean;
}

const RETRY_MS = 1000;
const LINK_PREFIX = '#link=';
/** Not a cookie, which the browser would also send to every other port of localhost. */
const SESSION_ITEM = 'session';

export const connection = createStore<Connection>({});

const lost = (): CwError => new CwError('CW_NO_AGENT', 'the agent is not answering', 'Run `cw agent start`.');
const session = (): PageSession | null => JSON.parse(sessionStorage.getItem(SESSION_ITEM) ?? 'null') as PageSession;

function post(path: string, body: object, signal?: AbortSignal): Promise<Response> {
  const headers = { 'Content-Type': 'application/json', Authorization: `Bearer ${session()?.key}` };
  return fetch(`/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body), signal }).catch(() => {
    throw lost();
  });
}

async function resultOf<Result>(response: Response): Promise<Result> {
  const frame = (await response.json()) as ErrorFrame | { result: Result };
  if ('error' in frame) throw errorIn(frame);
  return frame.result;
}

/** Sends nothing while the agent is away, since another program may have its port. */
export async function call<Name extends keyof Methods>(
  method: Name,
  params: Methods[Name]['params'],
  signal?: AbortSignal,
): Promise<Methods[Name]['result']> {
  const { live, problem } = connection.get();
  if (!live || problem) throw lost();
  return resultOf(await post('call', { method, params }, signal));
}

async function redeemLink(): Promise<void> {
  if (!location.hash.startsWith(LINK_PREFIX)) return;
  const link = location.hash.slice(LINK_PREFIX.length);
  history.replaceState(null, '', '/');
  sessionStorage.setItem(SESSION_ITEM, JSON.stringify(await resultOf(await post('session', { link }))));
}

async function listen(): Promise<never> {
  const response = await post('events', {});
  if (!response.ok) await resultOf(response);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    if (lines.length === 0) continue;
    const live = JSON.parse(lines.at(-1)!) as LiveState;
    if (live.proof !== session()?.proof) throw new CwError('CW_LINK', "another program answers at this page's address");
    // An upgraded agent has a page of its own.
    if ((connection.get().live ?? live).build.dir !== live.build.dir) location.reload();
    connection.set({ live });
  }
  throw lost();
}

export async function stayConnected(): Promise<void> {
  addEventListener('hashchange', () => location.hash.startsWith(LINK_PREFIX) && location.reload());
  try {
    await redeemLink();
  } catch (error) {
    if (!session()) return connection.set({ problem: error instanceof CwError ? error : lost(), isOver: true });
  }
  for (;;) {
    const problem = await listen().catch((error: unknown) => (error instanceof CwError ? error : lost()));
    if (['CW_LINK', 'CW_POLICY', 'CW_SANDBOXED'].includes(problem.code))
      return connection.set({ problem, isOver: true });
    const { live } = connection.get();
    connection.set({ live: live && { ...live, cards: [], grants: [] }, problem });
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** For pages, which are drawn only once the agent has spoken. */
export function useLive(): LiveState {
  return connection.use().live!;
}
