import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createQueue } from '../../src/common/queue';
import { CwError } from '../../src/diagnostics/error';
import type { Agent } from '../agent';
import { proxyState, saveProxyState } from './address';

/** Below the ports that systems hand to outgoing connections, so that it is still free after a restart. */
const PORTS = [20_000, 32_000] as const;
const TRIES = 20;
const RETRY_MS = 25;

/** The placeholder proxy's port, which each agent takes up again. What serves it loads with the first connection. */
export class ProxyListener {
  private server: Server | undefined;
  private serve: Promise<(socket: Socket) => void> | undefined;
  private readonly inTurn = createQueue();
  private readonly sockets = new Set<Socket>();

  constructor(private readonly agent: Agent) {}

  /** The agent that this one replaces may hold the port a moment longer. */
  resume(): Promise<void> {
    return this.inTurn(async () => {
      const { port = 0, isOn } = proxyState(this.agent.paths) ?? {};
      for (let tries = 0; isOn && tries < TRIES && !(await this.listen(port)); tries++) await sleep(RETRY_MS);
    });
  }

  start(): Promise<{ port: number; formerPort?: number }> {
    return this.inTurn(async () => {
      const state = proxyState(this.agent.paths);
      let port = state?.port ?? randomInt(...PORTS);
      for (let tries = 0; !this.server && !(await this.listen(port)); port = randomInt(...PORTS)) {
        if (++tries === TRIES) throw new CwError('CW_UPSTREAM', 'the proxy cannot listen on 127.0.0.1');
      }
      if (port !== state?.port || !state.isOn)
        saveProxyState(this.agent.paths, { version: 1, port, isOn: true, opened: state?.opened ?? [] });
      return { port, formerPort: port === state?.port ? undefined : state?.port };
    });
  }

  /** Returns whether it was on. */
  stop(): boolean {
    const state = proxyState(this.agent.paths);
    if (!state?.isOn) return false;
    saveProxyState(this.agent.paths, { ...state, isOn: false });
    this.server?.close();
    this.server = undefined;
    for (const socket of this.sockets) socket.destroy();
    return true;
  }

  private async listen(port: number): Promise<boolean> {
    const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => this.accept(socket)).unref();
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
    } catch {
      return false;
    }
    this.server = server;
    return true;
  }

  private accept(socket: Socket): void {
    this.sockets.add(socket.on('error', () => undefined).once('close', () => this.sockets.delete(socket)));
    this.serve ??= import('./channel').then(({ proxyChannel }) => proxyChannel(this.agent));
    this.serve.then((serve) => serve(socket)).catch(() => socket.destroy());
  }
}
