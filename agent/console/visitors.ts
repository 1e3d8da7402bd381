import type { Socket } from 'node:net';
import { attempt, CwError } from '../../src/diagnostics/error';
import { isSameProcess, platform } from '../../src/platform';
import type { ProcessId } from '../../src/platform/types';
import type { Agent } from '../agent';
import { silentCall } from '../call';
import { type Caller, isAgent } from '../identity/launchers';
import { administrativeRequest, recordRefusal } from '../pipeline';
import type { Place } from './sessions';

const CONSOLE = {
  key: 'system:cmdwarden-vault',
  name: 'CmdWarden Vault',
  kind: 'terminal',
  role: 'other',
  why: 'the person opened it',
  markable: false,
} as const;

/** A harness can read the link from the browser's arguments, so the process behind each connection counts too. */
export class Visitors {
  private readonly admitted = new WeakMap<Socket, Caller>();
  /** Browsers that the agent started. They inherit its mark, if a harness's command started the agent. */
  private readonly ownBrowsers: ProcessId[] = [];
  private lastPid = 0;

  constructor(private readonly agent: Agent) {}

  vouchFor(pid: number): void {
    const browser = platform.status(pid);
    if (browser) this.ownBrowsers.push(browser);
  }

  /** The console as a caller, or the refusal. */
  admit(socket: Socket, place: Place): Caller {
    const caller = this.admitted.get(socket) ?? this.examine(socket, place);
    this.admitted.set(socket, caller);
    return caller;
  }

  private examine(socket: Socket, place: Place): Caller {
    const pid = platform.loopbackPeer(socket, this.candidates());
    const found = pid === undefined ? undefined : attempt(() => this.agent.launchers.identify(pid));
    if (!found) {
      const fix = 'Open the link in a browser that runs on this machine, as this user.';
      throw new CwError('CW_SANDBOXED', 'the agent cannot see which program opened this page', fix);
    }
    const [browser] = found.chain;
    const isOwn = found.chain.some((process) => this.ownBrowsers.some((own) => isSameProcess(own, process)));
    if (!isOwn && (isAgent(found.launcher) || found.chain.some(({ program }) => program.task === 'install'))) {
      const fix = 'Use a browser that you started yourself. Do not work around the gate.';
      const refusal = new CwError('CW_POLICY', `a program of ${found.launcher.name} may not use CmdWarden Vault`, fix);
      const call = silentCall({ agent: this.agent, caller: found, cwd: place.cwd, env: {}, closed: Promise.resolve() });
      throw recordRefusal(administrativeRequest(call, ['vault'], ''), { by: 'policy' }, refusal);
    }
    this.lastPid = browser.pid;
    // A chain starts with the `cw` that asks, and the browser stands in for that too.
    const launcher = { ...CONSOLE, process: { ...browser } };
    return { chain: [browser, launcher.process], launcher, doubted: false };
  }

  /** A browser makes all its connections in one process, which spares most looks at the others. */
  private *candidates(): Iterable<number> {
    yield this.lastPid;
    yield* platform.allProcesses();
  }
}
