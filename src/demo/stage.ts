import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { nanoid } from 'nanoid';
import type { Environment } from '../classify/types';
import { attempt, CwError } from '../diagnostics/error';
import { findRealTool } from '../harden/find-tool';
import { writeDurably } from '../home/files';
import { homeFromEnvironment, type HomePaths, homePaths } from '../home/paths';
import { makeThrowawayHome } from '../home/throwaway';
import { isWindows } from '../platform/choose';
import { scratchEnvironment } from './environment';
import { DemoGitHub } from './github/demo-github';
import { Launcher } from './launcher/launcher';
import { programText, serveCommands } from './launcher/program';
import { shell } from './shell';

export const HOST = 'github.localhost';
export const REPO = 'acme/widgets';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const DISPLAY_VARIABLES = ['TERM', 'COLORTERM', 'NO_COLOR', 'FORCE_COLOR', 'TZ'];
const STOP_TIMEOUT_MS = 20_000;

/** Where the tour plays: a throwaway home, a demo GitHub, a pretend terminal and a pretend harness inside it. */
export class Stage {
  readonly root = realpathSync.native(mkdtempSync(join(tmpdir(), 'cw-try-')));
  readonly home = join(this.root, 'home');
  readonly paths: HomePaths = homePaths(join(this.home, '.cmdwarden'));
  readonly token = `gho_demo${nanoid(16)}`;
  readonly env: Environment = {
    ...scratchEnvironment(this.root),
    ...Object.fromEntries(DISPLAY_VARIABLES.map((name) => [name, process.env[name]])),
    CW_HOME: this.paths.root,
    GH_HOST: HOST,
    CW_NO_DESKTOP: '1',
  };
  cwd = this.home;
  tool: 'gh' | 'git' = 'git';
  github!: DemoGitHub;
  terminal!: Launcher;
  harness!: Launcher;
  private readonly server = createServer();
  private terminalProcess: ChildProcess | undefined;
  /** An agent that is still starting cannot be stopped, so a signal waits for this. */
  private agentStart: Promise<unknown> = Promise.resolve();

  /** `cli` is the entry point of this `cw`. */
  constructor(private readonly cli: string) {
    process.on('exit', this.close);
    for (const signal of SIGNALS) process.on(signal, this.interrupt);
  }

  async open(): Promise<void> {
    const git = this.install('git');
    if (!git) throw new CwError('CW_NO_TOOL', 'the tour needs git, and none on PATH runs', 'Install git.');
    // There gh's login is in Credential Manager, which no other home stands in for.
    if (!isWindows && this.install('gh')) this.tool = 'gh';
    const { name, text, env } = shell.starter(this.cli);
    writeFileSync(join(this.root, 'bin', name), text, { mode: 0o700 });
    Object.assign(this.env, env);
    await this.serve(git);
    this.logIn();
    makeThrowawayHome(this.paths);
    this.startLaunchers();
    await (this.agentStart = this.terminal.ok('cw agent start'));
  }

  /** Synchronous, so that it also runs when the process exits early. */
  readonly close = (): void => {
    process.off('exit', this.close);
    this.server.close().closeAllConnections();
    if (this.terminalProcess) {
      this.terminalProcess.kill();
      // In a session of its own, where a second Ctrl-C does not reach it.
      const options = {
        env: this.env,
        stdio: 'ignore',
        timeout: STOP_TIMEOUT_MS,
        detached: true,
        windowsHide: true,
      } as const;
      spawnSync(process.execPath, [this.cli, 'agent', 'stop'], options);
    }
    // First without retries, which on Windows would be waited out for each of git's read-only files.
    attempt(() => rmSync(this.root, { recursive: true, force: true }));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  };

  readonly interrupt = (signal: (typeof SIGNALS)[number]): void => {
    const exit = (): never => process.exit(128 + constants.signals[signal]);
    this.agentStart.then(exit, exit);
  };

  /** Links the person's real tool into the stage, if it runs there: a version manager's stand-in may not. */
  private install(tool: string): string | undefined {
    for (const folder of ['home', 'bin']) mkdirSync(join(this.root, folder), { recursive: true });
    const real = findRealTool(tool, process.env.PATH, homeFromEnvironment());
    if (!real || spawnSync(real, ['--version'], { env: this.env, cwd: this.home }).status !== 0) return undefined;
    // Links need a privilege on Windows, where a program also looks for its libraries beside itself.
    if (isWindows) this.env.PATH += delimiter + dirname(real);
    else symlinkSync(real, join(this.root, 'bin', tool));
    return real;
  }

  /** The server is the tools' proxy, which is how they reach a host name with no port and no DNS. */
  private async serve(git: string): Promise<void> {
    this.github = new DemoGitHub(`http://${HOST}`, join(this.root, 'server'), git);
    this.github.accounts.set(this.token, 'you');
    this.github.addRepository(REPO);
    this.github.addPullRequest({ repo: REPO, title: 'Fix the flaky login test', headRefName: 'fix-login' });
    await once(this.server.on('request', this.github.handle).listen(0, '127.0.0.1'), 'listening');
    const proxy = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    Object.assign(this.env, { HTTP_PROXY: proxy, http_proxy: proxy, HTTPS_PROXY: proxy });
  }

  private logIn(): void {
    const write = (path: string, text: string): void => writeDurably(join(this.home, path), text);
    write('.gitconfig', '[user]\n\tname = You\n\temail = you@example.com\n[credential]\n\thelper = store\n');
    write('.git-credentials', `http://you:${this.token}@${HOST}\n`);
    write('.config/gh/hosts.yml', `${HOST}:\n    user: you\n    oauth_token: ${this.token}\n    git_protocol: https\n`);
  }

  private startLaunchers(): void {
    const script = (name: string): string => {
      writeFileSync(join(this.root, name), programText(serveCommands));
      return join(this.root, name);
    };
    const terminal = script('pretend-terminal.js');
    this.terminalProcess = spawn(process.execPath, [terminal], {
      env: this.env,
      cwd: this.root,
      stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
    });
    this.terminal = new Launcher(terminal, this.terminalProcess, () => this);
    this.harness = this.terminal.nest(script('pretend-harness.js'));
  }
}
