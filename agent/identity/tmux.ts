import { outputOf } from '../../src/common/run-program';
import type { Ancestor, Launcher } from '../../src/launcher/choose';
import { platform } from '../../src/platform';
import type { LauncherKind } from '../../src/policy/types';
import type { Caller } from './launchers';

interface Session {
  /** The session's own key, for as long as no terminal has attached to it. */
  key: string;
  /** The launcher of the client that is, or last was, attached. */
  client?: Pick<Launcher, 'key' | 'name' | 'role'>;
  checkedAt: number;
}

const FRESH_MS = 2000;
const MAX_REMEMBERED = 1024;

/** Anyone can ask a running tmux server to start a session, so the server itself stands for nobody. */
export class TmuxSessions {
  private readonly sessions = new Map<string, Session>();
  private readonly sessionOfPane = new Map<string, Session>();

  constructor(private readonly launcherOfClient: (pid: number) => Launcher | undefined) {}

  async launcherOf({ chain, launcher }: Caller, kindOf: (key: string) => LauncherKind | null): Promise<Launcher> {
    const server = launcher.process;
    const pane = chain[chain.indexOf(server) - 1] ?? server;
    const standsFor = (session?: Session): Pick<Launcher, 'key' | 'name' | 'role' | 'why'> =>
      session?.client && !kindOf(session.key)
        ? { ...session.client, why: 'its tmux session is, or last was, attached to this launcher' }
        : {
            key: session?.key ?? `tmux:${server.pid}-${server.start}`,
            name: 'a tmux session',
            role: session ? 'multiplexer' : 'service',
            why: 'no terminal has attached to its tmux session',
          };
    let session = this.sessionOfPane.get(pane.imageId);
    // Asking tmux takes longer than the rest of the call, so a known terminal is checked again in the background.
    if (!session || kindOf(standsFor(session).key) !== 'terminal') session = await this.look(server, pane, kindOf);
    else if (performance.now() - session.checkedAt > FRESH_MS) {
      session.checkedAt = performance.now();
      void this.look(server, pane, kindOf);
    }
    const found = standsFor(session);
    return { ...launcher, ...found, kind: kindOf(found.key), process: pane };
  }

  private async look(server: Ancestor, pane: Ancestor, kindOf: (key: string) => LauncherKind | null) {
    const tmux = platform.image(server.pid).executable;
    const socket = platform.image(pane.pid).env.TMUX?.replace(/,\d+,-?\d+$/, '');
    if (!tmux || !socket) return undefined;
    const panes = ['list-panes', '-a', '-F', 'pane #{pid} #{session_id} #{pane_pid}'];
    const clients = ['list-clients', '-F', 'client #{pid} #{session_id} #{client_pid}'];
    const output = await outputOf(tmux, ['-N', '-S', socket, ...panes, ';', ...clients], { env: {} });
    const rows = (output ?? '').split('\n').map((line) => line.split(' '));
    const own = rows.filter(([, serverPid]) => Number(serverPid) === server.pid);
    const id = own.find(([type, , , pid]) => type === 'pane' && Number(pid) === pane.pid)?.[2];
    if (!id) return undefined;

    if (this.sessionOfPane.size >= MAX_REMEMBERED) this.sessionOfPane.clear();
    const key = `tmux:${server.pid}-${server.start}/${id.slice(1)}`;
    const session = this.sessions.get(key) ?? { key, checkedAt: 0 };
    const attached = own
      .filter(([type, , sessionId]) => type === 'client' && sessionId === id)
      .flatMap(([, , , pid]) => this.launcherOfClient(Number(pid)) ?? [])
      .filter(({ role }) => role !== 'multiplexer');
    const client = attached.find((candidate) => kindOf(candidate.key) === 'terminal') ?? attached[0];
    if (client) session.client = { key: client.key, name: client.name, role: client.role };
    session.checkedAt = performance.now();
    if (session.client || kindOf(key)) this.sessions.set(key, session);
    this.sessionOfPane.set(pane.imageId, session);
    return session;
  }
}
