import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, startDisplay, waitFor, type World } from '../../rig';

/**
 * Debian's Wine has no preloader. Linux may then put a new process's heap where Wine must map Windows' shared data, and
 * about one start in 15,000 fails. Without random addresses none does.
 */
const WINE = ['setarch', '--addr-no-randomize', 'wine'];
const tools = join(checkout, '.cache/tools');
const build = join(checkout, '.cache/dist/x86_64-pc-windows-msvc');

/** With a space and a letter beyond ASCII, as many a person's has. */
export const HOME = 'C:\\Zoë K';
export const BIN = `${HOME}\\.cmdwarden\\bin`;
export const NODE = 'C:\\node\\node.exe';
/** See probe.c. */
export const PROBE = 'C:\\probe.exe';
/** As npm's `cw.cmd` starts it. */
export const PACKAGE_CW = [NODE, 'C:\\package\\bin\\cw.cjs'];

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
}

interface Options {
  env?: Record<string, string>;
  input?: string;
  /** The words are joined as they are, for cmd. */
  verbatim?: boolean;
}

/** A long-lived Windows process that runs commands: see launcher.cjs. */
export class WindowsLauncher {
  private static count = 0;
  private readonly folder = `C:\\jobs\\${WindowsLauncher.count++}`;
  private jobs = 0;

  constructor(
    private readonly machine: Machine,
    private readonly script: string,
  ) {
    machine.write(script, readFileSync(join(import.meta.dirname, 'launcher.cjs')));
    machine.world.mkdir(machine.path(this.folder));
  }

  get command() {
    return [NODE, this.script, this.folder];
  }

  /** Gives a function that waits for the outcome. */
  start(command: string[], options: Options = {}) {
    const file = this.machine.path(`${this.folder}\\${this.jobs++}.json`);
    renameSync(this.machine.world.write(`${file}.new`, JSON.stringify({ command, ...options })), file);
    return async () => {
      await waitFor(`\`${command.join(' ')}\``, () => existsSync(`${file}.done`));
      return JSON.parse(readFileSync(`${file}.done`, 'utf8')) as Outcome;
    };
  }

  run(command: string[], options?: Options) {
    return this.start(command, options)();
  }

  async ok(command: string[], options?: Options) {
    const { status, stdout, stderr } = await this.run(command, options);
    if (status === 0) return stdout.trim();
    throw new Error(`${command.join(' ')} exited ${status}:\n${stdout}${stderr}\n${this.machine.agentLog()}`);
  }

  async cwJson(args: string, options?: Options) {
    return JSON.parse(await this.ok([`${BIN}\\cw.exe`, ...args.split(' '), '--json'], options));
  }

  /** Starts another launcher below this one. `through` comes before its command. */
  nest(script: string, { through = [], ...options }: Options & { through?: string[] } = {}) {
    const launcher = new WindowsLauncher(this.machine, script);
    this.start([...through, ...launcher.command], options);
    return launcher;
  }
}

/** A new Windows, as far as Wine makes one, inside a world. */
export class Machine {
  terminal!: WindowsLauncher;
  private readonly prefix: string;

  private constructor(readonly world: World) {
    this.prefix = join(world.root, 'wine');
  }

  static async start(world: World, terminalsEnv: Record<string, string> = {}) {
    if (!existsSync(build)) throw new Error(`${build} is missing. Run \`node scripts/setup/heavy/wine.mjs\`.`);
    const machine = new Machine(world);
    Object.assign(world.env, {
      WINEPREFIX: world.mkdir(machine.prefix),
      WINEDEBUG: '-all',
      WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
      LC_ALL: 'C.UTF-8',
    });
    await startDisplay(world);
    // Node refuses the version of Windows that Wine claims by default.
    await world.system.ok(`${WINE.join(' ')} winecfg -v win10 >/dev/null 2>&1`);
    machine.install();
    machine.terminal = new WindowsLauncher(machine, 'C:\\launchers\\terminal.cjs');
    const env = {
      PATH: `${BIN};C:\\tools;C:\\node;C:\\windows\\system32`,
      USERPROFILE: HOME,
      APPDATA: `${HOME}\\Roaming`,
      SSL_CERT_FILE: `Z:${world.caFile}`,
      ...terminalsEnv,
    };
    const system = new WindowsLauncher(machine, 'C:\\launchers\\system.cjs');
    world.system.start([...WINE, 'wineconsole', ...system.command], { cwd: machine.path(HOME) });
    system.start(machine.terminal.command, { env });
    return machine;
  }

  private install() {
    const copies = {
      'C:\\windows\\system32\\bcryptprimitives.dll': join(tools, 'windows-libraries/bcryptprimitives.dll'),
      [NODE]: join(tools, 'windows-node/node.exe'),
      'C:\\package\\dist': build,
      'C:\\package\\bin': join(checkout, 'bin'),
    };
    for (const folder of [HOME, 'C:\\tools']) this.world.mkdir(this.path(folder));
    for (const [to, from] of Object.entries(copies)) cpSync(from, this.path(to), { recursive: true });
    const source = join(import.meta.dirname, 'stand-in.c');
    execFileSync('x86_64-w64-mingw32-gcc', ['-municode', source, '-o', this.path('C:\\tools\\gh.exe')]);
  }

  installProbe() {
    const source = join(import.meta.dirname, 'probe.c');
    execFileSync('x86_64-w64-mingw32-gcc', ['-municode', source, '-lcrypt32', '-lntdll', '-o', this.path(PROBE)]);
  }

  /** A stand-in: see git.cjs. */
  installGit() {
    this.write('C:\\tools\\git.cjs', readFileSync(join(import.meta.dirname, 'git.cjs')));
    this.write('C:\\tools\\git.cmd', `@${NODE} C:\\tools\\git.cjs %*\r\n`);
  }

  installNpm() {
    for (const name of ['npm.cmd', 'npx.cmd', 'node_modules/npm']) {
      cpSync(join(tools, 'windows-node', name), join(this.path('C:\\node'), name), { recursive: true });
    }
  }

  /** Where a file of drive C is on this side. */
  path(file: string) {
    return join(this.prefix, 'drive_c', ...file.slice(3).split('\\'));
  }

  write(file: string, content: string | Uint8Array) {
    this.world.write(this.path(file), content);
  }

  read(file: string) {
    return readFileSync(this.path(file), 'utf8');
  }

  agentLog() {
    const log = `${HOME}\\.cmdwarden\\run\\agent.log`;
    return existsSync(this.path(log)) ? this.read(log) : '';
  }

  /** What the stand-in tool received when it last ran. */
  received(program = 'C:\\tools\\gh.exe') {
    const [args = '', env = ''] = readFileSync(this.path(`${program}.record`), 'utf16le').split('\x01');
    const items = (text: string) => text.split('\0').slice(0, -1);
    return { args: items(args), env: Object.fromEntries(items(env).map((pair) => pair.split(/=(.*)/s))) };
  }
}
