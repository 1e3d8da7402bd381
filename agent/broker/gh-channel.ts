import type { Socket } from 'node:net';
import { attempt, CwError } from '../../src/diagnostics/error';
import { platform } from '../../src/platform';
import type { Agent } from '../agent';
import type { Caller } from '../identity/launchers';
import { loginHost } from '../runs/hosts';
import { isPartOf, type Run } from '../runs/runs';
import { presentedPlaceholder } from './credentials';
import { httpServer, runEnded } from './exchange';
import { forward } from './forward';

/** gh speaks plain HTTP to this socket, whatever the scheme of the URL. */
export function ghChannel(agent: Agent): (socket: Socket) => void {
  const callers = new WeakMap<Socket, Caller | undefined>();
  const server = httpServer(async (incoming, response) => {
    const caller = callers.get(incoming.socket);
    const placeholder = presentedPlaceholder(incoming.headers.authorization);
    const run = caller && agent.runs.holding(placeholder ?? agent.runs.enclosing(caller)?.placeholder);
    if (!run || !isPartOf(run, caller)) throw runEnded();
    const { url: path = '', headers } = incoming;
    const origin = originFor(agent, run, headers.host ?? '');
    if (!origin || !path.startsWith('/')) throw new CwError('CW_PROTOCOL', 'the request names no plain host and path');
    await forward({ agent, run, channel: 'gh', pid: caller.chain[0].pid, origin, path, incoming, response });
  });
  return (socket) => {
    const pid = platform.socketPeer(socket);
    callers.set(socket, pid === undefined ? undefined : attempt(() => agent.launchers.identify(pid)));
    server.emit('connection', socket);
  };
}

/** A host is reached in the clear only if its login says so, or, having none, a redirect did. */
function originFor(agent: Agent, run: Run, header: string): URL | undefined {
  const host = header.toLowerCase();
  if (!/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/.test(host)) return undefined;
  const login = agent.store.unlocked?.logins().find((held) => held.tool === 'gh' && held.host === loginHost(host));
  const inClear = loginHost(host) === 'github.localhost' || run.seen.has(`http://${host}`);
  return attempt(() => new URL(`${login?.protocol ?? (inClear ? 'http' : 'https')}://${host}`));
}
