import { rmSync } from 'node:fs';
import { attempt, CwError } from '../../src/diagnostics/error';
import { steadyNow, wallTime } from '../../src/gate/clock';
import { readJson, writeJson } from '../../src/home/files';
import { desktopSystem } from '../../src/platform/desktop';
import type { Link } from '../../src/protocol/console';
import type { Agent } from '../agent';
import { startPresence } from '../gate/presence';
import { hintPath } from './hint';
import { respond } from './http';
import { Jobs } from './jobs';
import { listenOnLoopback, type Listener } from './listen';
import { type Place, personsPlace, Sessions } from './sessions';
import { Visitors } from './visitors';

const LINK_MS = 5 * 60_000;
/** Long enough for a reload. */
const LINGER_MS = 10_000;
/** A hidden tab may retry only once a minute. */
const RESUME_MS = 90_000;
/** A browser takes a while to start, and a burst of requests should open one window. */
const SUMMON_PAUSE_MS = 20_000;

/** CmdWarden Vault's server, which listens only while a link is unused or a page is open. */
export class Console {
  readonly sessions: Sessions;
  readonly visitors: Visitors;
  readonly jobs = new Jobs();
  origin: string | undefined;
  private listening: Promise<Listener> | undefined;
  private pages = 0;
  private neededUntil = 0;
  private summonedAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(readonly agent: Agent) {
    this.sessions = new Sessions(agent);
    this.visitors = new Visitors(agent);
  }

  async link(place: Place): Promise<Link> {
    const until = steadyNow() + LINK_MS;
    const token = this.sessions.addLink(place, until);
    await this.listen(0);
    return { url: `${this.origin}/#link=${token}`, expiresAt: wallTime(until) };
  }

  /** Opens a window on the display that enrolled terminals use. */
  async show(): Promise<void> {
    const env = this.agent.desktop.dialogEnv;
    const link = desktopSystem.findBrowser(env) ? await this.link(personsPlace(this.agent)) : undefined;
    const pid = link && (await desktopSystem.openBrowser(link.url, env));
    if (pid === undefined) throw new CwError('CW_NO_BROWSER', 'the agent knows of no display with a browser');
    this.visitors.vouchFor(pid);
  }

  /** For a card that only the console can approve. */
  async summon(): Promise<void> {
    if (this.pages > 0 || steadyNow() - this.summonedAt < SUMMON_PAUSE_MS) return;
    this.summonedAt = steadyNow();
    await this.show();
  }

  async resume(): Promise<void> {
    const { port } = (attempt(() => readJson(hintPath(this.agent.paths))) ?? {}) as { port?: unknown };
    rmSync(hintPath(this.agent.paths), { force: true });
    if (typeof port !== 'number' || port <= 0) return;
    this.sessions.resume(port);
    this.keep(RESUME_MS);
    await this.listen(port);
  }

  /** Keeps the server for as long as a page is connected. */
  hold(closed: Promise<void>): void {
    this.pages++;
    this.neededUntil = 0;
    void closed.then(() => (this.pages--, this.keep()));
  }

  keep(ms = LINGER_MS): void {
    this.neededUntil = Math.max(this.neededUntil, steadyNow() + ms);
  }

  private async listen(port: number): Promise<void> {
    this.listening ??= listenOnLoopback(port, (request, response) => void respond(this, request, response)).then(
      (listener) => {
        this.origin = `http://localhost:${listener.port}`;
        this.sessions.port = listener.port;
        attempt(() => writeJson(hintPath(this.agent.paths), { version: 1, port: listener.port }));
        this.timer = setInterval(() => this.closeIfUnused(listener), 1000);
        startPresence(this.agent);
        return listener;
      },
      (error: unknown) => {
        this.listening = undefined;
        throw error;
      },
    );
    await this.listening;
  }

  private closeIfUnused(listener: Listener): void {
    if (this.pages > 0 || this.sessions.hasLinks || steadyNow() < this.neededUntil) return;
    clearInterval(this.timer);
    listener.close();
    this.listening = this.origin = undefined;
    this.jobs.end();
    attempt(() => this.sessions.clear());
    rmSync(hintPath(this.agent.paths), { force: true });
  }
}

let current: Console | undefined;

export function consoleOf(agent: Agent): Console {
  return (current ??= new Console(agent));
}
