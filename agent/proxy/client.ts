import type { Socket } from 'node:net';
import { CwError } from '../../src/diagnostics/error';
import { platform } from '../../src/platform';
import type { Policy } from '../../src/policy/types';
import type { Agent } from '../agent';
import type { Call } from '../call';

type Sender = Pick<Call, 'caller' | 'cwd' | 'env'>;

/** How long a kept connection is spared the walk up its process's ancestors. */
const TRUSTED_MS = 1000;

/** Never the agent, which a stale proxy setting could send here. */
function* candidates(likely?: number): Iterable<number> {
  if (likely) yield likely;
  yield* platform.allProcesses().filter((pid) => pid !== process.pid);
}

/** The process behind one connection. It is looked for only when a request needs a decision. */
export class Client {
  private known: { sender: Sender; policy: Policy; until: number } | undefined;

  constructor(
    private readonly agent: Agent,
    private readonly socket: Socket,
  ) {}

  async sender(): Promise<Sender> {
    const { known, agent, socket } = this;
    const { policy } = agent.store;
    if (known?.policy === policy && performance.now() < known.until) return known.sender;
    const pid = platform.loopbackPeer(socket, candidates(known?.sender.caller.chain[0].pid));
    if (!pid) {
      throw new CwError(
        'CW_SANDBOXED',
        'the proxy cannot see the process that sent this: it has ended, hides itself, or is in another PID namespace',
      );
    }
    const { cwd = '/', env } = platform.image(pid);
    const sender = { caller: await agent.launchers.identifyThroughTmux(pid, env), cwd, env };
    this.known = { sender, policy, until: performance.now() + TRUSTED_MS };
    return sender;
  }
}
