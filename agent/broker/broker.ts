import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { platform } from '../../src/platform';
import { isWindows } from '../../src/platform/choose';
import type { Agent } from '../agent';
import { isPersonsOwnCommand } from '../pipeline';
import { beyondProxy } from '../proxy/address';
import { ProxyListener } from '../proxy/listener';
import { isHosted } from '../runs/hosts';
import type { Run } from '../runs/runs';
import { Authority } from './authority';
import { GIT_HTTP_NOTE, type GitHttpSettings, type Route, routeTo } from './route';
import { listenForRuns } from './run-proxy';
import { Upstream } from './upstream';
import { ghChannel } from './gh-channel';
import { gitChannel } from './git-channel';

/** Checks each request of a sealed run, swaps its placeholder for the value, and sends it on a warm connection. */
export class Broker {
  readonly upstream = new Upstream();
  readonly authority: Authority;
  readonly proxy: ProxyListener;
  private ghSocket: Promise<string> | undefined;
  private gitPort: Promise<number> | undefined;

  constructor(private readonly agent: Agent) {
    this.authority = new Authority(agent);
    this.proxy = new ProxyListener(agent);
  }

  /** The path of the socket that gh's `http_unix_socket` names. Empty on Windows, where gh goes direct. */
  openGhChannel(): Promise<string> {
    if (isWindows) return Promise.resolve('');
    return (this.ghSocket ??= this.listenForGh().catch((error: unknown) => {
      this.ghSocket = undefined;
      throw error;
    }));
  }

  /** The loopback proxy that git's `http.proxy` names. */
  async openGitChannel(): Promise<{ port: number; caFile: string; caFolder: string }> {
    const port = await (this.gitPort ??= listenForRuns(gitChannel(this.agent)));
    await this.authority.publish();
    return { port, caFile: this.authority.file, caFolder: this.authority.folder };
  }

  /** The proxy and CA variables of a harness or a hook could send the value anywhere, so only the person's count. */
  routeFor(run: Run, url: URL): Route {
    const isPerson = isPersonsOwnCommand(run.request.call);
    const settings = this.agent.store.unlocked?.note<GitHttpSettings>(GIT_HTTP_NOTE);
    return isPerson ? this.callersRoute(run, url, settings) : routeTo(url, this.agent.desktop.env, settings);
  }

  /** The way that the run's own variables name. Where that is CmdWarden's proxy, the way on from there. */
  callersRoute(run: Run, url: URL, settings?: GitHttpSettings): Route {
    return routeTo(url, beyondProxy(this.agent.paths, run.env, this.agent.desktop.env), settings);
  }

  /** Starts to connect where the run's host is all but certain. */
  warmUp(run: Run): void {
    const logins = this.agent.store.vault.logins().filter(({ tool, active }) => tool === 'gh' && active);
    const named = run.target?.host ?? run.env.GH_HOST;
    const [login, other] = logins.filter(({ host }) => host === (named ?? host));
    if (!login || other) return;
    const url = new URL(`${login.protocol}://${isHosted(login.host) ? 'api.' : ''}${login.host}`);
    this.upstream.warmUp(url, this.routeFor(run, url));
  }

  private async listenForGh(): Promise<string> {
    let path = join(this.agent.paths.run, 'broker.sock');
    if (Buffer.byteLength(path) > platform.maxSocketPathBytes) {
      path = join(mkdtempSync(join(tmpdir(), 'cmdwarden-')), 'broker.sock');
      process.once('exit', () => rmSync(dirname(path), { recursive: true, force: true }));
    }
    rmSync(path, { force: true });
    await once(createServer({ allowHalfOpen: true }, ghChannel(this.agent)).listen(path).unref(), 'listening');
    return path;
  }
}
