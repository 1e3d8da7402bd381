import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import type { Environment } from '../../src/classify/types';
import type { CommandOptions, Launcher } from '../../src/demo/launcher/launcher';
import { programText, serveCommands } from '../../src/demo/launcher/program';
import type { Running } from '../../src/demo/launcher/running';
import { openSurface } from '../../src/demo/launcher/surface';
import { waitFor } from '../../src/demo/wait';
import { shellQuote } from '../../src/diagnostics/printable';
import type { Card } from '../../src/gate/types';
import { type HomePaths, homePaths } from '../../src/home/paths';
import type { GitHub } from './github/github';
import { Network } from './github/network';
import { Init } from './init';
import { inheritsMark } from './isolation';
import { Scratch, type ScratchOptions } from './scratch';
import { throwawayModule } from './throwaway';

export const PASSPHRASE = 'correct horse battery staple';
const HARNESS_SCRIPT = 'node_modules/@anthropic-ai/claude-code/cli.js';
const HARNESS_MARKERS = { CLAUDECODE: '1', AI_AGENT: 'claude-code_2.1.0_agent' };

export interface WorldOptions extends ScratchOptions {
  /** The name of `world.github`, as for `network.addHost`. The default is `github.com`. */
  host?: string;
  /** False leaves the proxy out of the environment, for a world whose host is `localhost`. */
  proxy?: boolean;
}

export interface LauncherOptions {
  /** The launcher that starts this one. */
  parent?: Launcher;
  env?: Environment;
}

export type WorldLauncher = Launcher & { key: string; process: Running };

/** Runs inside the world, as text: given a command, a launcher script runs just that one, on its own terminal. */
function runArguments() {
  const [program, ...args] = process.argv.slice(2);
  if (!program) return;
  const { spawn } = process.getBuiltinModule('node:child_process');
  spawn(program, args, { stdio: 'inherit' }).on('exit', (status) => process.exit(status ?? 1));
}

/** A machine of its own for one test or file. See README.md. */
export class World extends Scratch {
  readonly network: Network;
  /** The certificate of the hosts' private CA. */
  readonly caFile = join(this.root, 'ca.pem');
  readonly terminal: WorldLauncher;
  /** Starts services and launchers. It is never enrolled, and is no launcher's stand-in. */
  readonly system: Launcher;
  github!: GitHub;
  /** Of `~/.cmdwarden`. */
  paths!: HomePaths;
  private readonly init: Init;

  private constructor(options: WorldOptions) {
    super(options);
    this.init = new Init(this.root, this.isolation, () => this);
    this.system = this.init.launcher;
    this.terminal = this.launcher('terminal');
    this.network = new Network(this.serverDir, (server) => this.listen(server));
    writeFileSync(this.caFile, this.network.authority.pem);
    this.write('.gitconfig', '[user]\n\tname = Tester\n\temail = tester@example.com\n[init]\n\tdefaultBranch = main\n');
  }

  static async start(options: WorldOptions = {}) {
    const world = new World(options);
    try {
      await world.connect(options);
      world.paths = await world.newHome('.cmdwarden');
    } catch (error) {
      await world.stop();
      throw error;
    }
    return world;
  }

  /** Ends every process of the world and removes its files. */
  async stop() {
    await this.init.stop();
    // A test may have left a folder that its owner cannot write.
    execFileSync('chmod', ['-R', 'u+rwX', this.root]);
    rmSync(this.root, { recursive: true, force: true });
  }

  /** Makes a server of the test's own listen on the world's 127.0.0.1, and gives its port. */
  listen(server: Server) {
    return this.init.listen(server);
  }

  /** Readies a folder for use as CW_HOME. Where processes outside the world would count, it is a throwaway home. */
  async newHome(path: string) {
    const paths = homePaths(this.path(path));
    if (!this.isolation.namespaces || inheritsMark()) {
      await this.init.makeThrowawayHome(throwawayModule(this.root, join(this.packageDir, 'dist')), paths);
    }
    return paths;
  }

  /** A new process of the launcher with that name. A name with a `.js` ending is the script's path under the root. */
  launcher(name: string, { parent = this.system, env }: LauncherOptions = {}): WorldLauncher {
    const script = join(this.root, 'launchers', name.endsWith('.js') ? name : `${name}.js`);
    if (!existsSync(script)) this.write(script, programText(serveCommands, runArguments));
    return Object.assign(parent.nest(script, env), { key: `script:${script}` });
  }

  /** A new process of a stand-in for Claude Code, started from the terminal, whose commands carry its markers. */
  harness({ parent = this.terminal, env }: LauncherOptions = {}): WorldLauncher {
    const launcher = this.launcher(HARNESS_SCRIPT, { parent, env: { ...HARNESS_MARKERS, ...env } });
    return Object.assign(launcher, { key: 'harness:claude-code' });
  }

  /** Stores a login as `gh auth login` and `gh auth setup-git` do without a keyring. The last account is active. */
  login(github = this.github, token = github.token) {
    const file = '.config/gh/hosts.yml';
    const hosts = existsSync(this.path(file)) ? parse(this.read(file)) : {};
    const user = github.accounts.get(token) ?? 'tester';
    const isPlain = github.origin.startsWith('http:');
    if (!hosts[github.host]) {
      const helper = isPlain ? 'store' : `!${this.real.gh} auth git-credential`;
      this.write(
        '.gitconfig',
        `${this.read('.gitconfig')}[credential "${github.origin}"]\n\thelper =\n\thelper = ${helper}\n`,
      );
    }
    // gh's credential helper serves HTTPS only.
    if (isPlain) this.write('.git-credentials', `http://${user}:${token}@${github.host}\n`, 0o600);
    const users = { ...hosts[github.host]?.users, [user]: { oauth_token: token } };
    hosts[github.host] = { users, git_protocol: 'https', oauth_token: token, user };
    this.write(file, stringify(hosts, { indent: 4 }), 0o600);
    // Without a version, gh would migrate the file on its first run.
    if (!existsSync(this.path('.config/gh/config.yml'))) this.write('.config/gh/config.yml', 'version: "1"\n', 0o600);
  }

  /** Clones in the terminal, commits on a new branch `feature`, and makes the clone the current folder. */
  async clone({ github = this.github, repo = 'acme/widgets', dir = repo.split('/')[1], push = false } = {}) {
    const steps = [
      `git clone -q ${github.cloneUrl(repo)} ${shellQuote(this.path(dir))}`,
      `cd ${shellQuote(this.path(dir))}`,
      'git switch -qc feature',
      'echo feature > feature.txt',
      'git add feature.txt',
      'git commit -qm "Add a feature"',
      ...(push ? ['git push -qu origin feature'] : []),
    ];
    await this.terminal.ok(steps.join(' && '));
    this.cwd = this.path(dir);
    return this.cwd;
  }

  /** Creates the vault and hardens in the terminal, which enrols it. Puts the shims first on PATH. */
  async harden(args = 'gh git') {
    await this.terminal.ok('cw unlock --stdin', { input: `${PASSPHRASE}\n` });
    const screen = await this.terminal.ok(`cw harden ${args}`);
    this.env.PATH = `${this.paths.bin}:${this.env.PATH}`;
    return screen;
  }

  async enroll(launcher: WorldLauncher, kind = 'ai-harness') {
    await this.terminal.ok(['cw', 'policy', 'enroll', '--kind', kind, '--key', launcher.key]);
    return launcher;
  }

  /** Runs `cw ARGS --json`, in the terminal unless told otherwise, and parses what it prints. */
  async cwJson(args: string, { from = this.terminal, ...options }: CommandOptions & { from?: Launcher } = {}) {
    return JSON.parse(await from.ok(`cw ${args.replace(/ -- |$/, ' --json$&')}`, options));
  }

  /** Makes the terminal a surface, so that a command that must ask waits. `kill()` on the result ends that. */
  watchGate() {
    return openSurface(this.terminal, this.paths);
  }

  /** The oldest card that `cw requests` lists and that passes the check. By default, one that a command waits on. */
  waitForCard(isWanted = (card: Card) => card.state === 'waiting'): Promise<Card> {
    return waitFor('a card', async () => (await this.cwJson('requests')).find(isWanted));
  }

  private async connect({ host = 'github.com', proxy = true }: WorldOptions) {
    await this.network.start();
    this.github = await this.network.addHost(host);
    Object.assign(this.env, { SSL_CERT_FILE: this.caFile, GIT_SSL_CAINFO: this.caFile });
    if (host !== 'github.com') this.env.GH_HOST = this.github.host;
    if (!proxy) return;
    const url = this.network.proxyUrl;
    Object.assign(this.env, { HTTPS_PROXY: url, HTTP_PROXY: url, http_proxy: url, NO_PROXY: '127.0.0.1' });
  }
}
