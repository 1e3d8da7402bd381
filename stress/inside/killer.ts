import { once } from 'node:events';
import { join } from 'node:path';
import { programText } from '../../src/demo/launcher/program';
import type { Running } from '../../src/demo/launcher/running';
import type { Api } from '../../src/protocol/api';
import type { World } from '../../test/rig/world';

/** When to kill: after so many changes to files in the folders, or so many milliseconds into the command. */
export type Moment = { changes: number } | { ms: number };

export interface Order {
  argv: string[];
  input?: string;
  folders: string[];
  victim: 'agent' | 'command';
  /** Without one, nothing is killed. */
  moment?: Moment;
}

export interface Report {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Whether the kill came while the command ran. */
  killed: boolean;
  changes: number;
  ms: number;
}

/** Runs inside the world, as text. It is beside its victims, since the steps of a write are microseconds apart. */
function serveOrders(): void {
  const { spawn, spawnSync } = process.getBuiltinModule('node:child_process');
  const { existsSync, watch } = process.getBuiltinModule('node:fs');
  const { connect } = process.getBuiltinModule('node:net');
  const { text } = process.getBuiltinModule('node:stream/consumers');
  const [runner, root, socket] = process.argv.slice(-3) as [string, string, string];

  async function ask(method: string, params: object, tries = 100) {
    const connection = connect(socket);
    connection.write(`${JSON.stringify({ method, params, cwd: process.cwd(), env: process.env })}\n`);
    const reply = await text(connection).catch(() => '');
    if (reply || tries === 0) return JSON.parse(reply);
    spawnSync(runner, ['--start-agent', root, process.execPath], { stdio: 'ignore' });
    return ask(method, params, tries - 1);
  }

  async function run({ argv: [program, ...args], input, folders, victim, moment }: Order): Promise<Report> {
    const { pid } = (await ask('status', {})).result;
    let [changes, killed] = [0, false];
    const kill = (): void => {
      if (killed || child.exitCode !== null) return;
      killed =
        victim === 'command' ? child.kill('SIGKILL') : existsSync(`/proc/${pid}`) && process.kill(pid, 'SIGKILL');
    };
    const onChange = (): void => void (++changes === (moment as { changes?: number })?.changes && kill());
    const watchers = folders.filter((folder) => existsSync(folder)).map((folder) => watch(folder, onChange));
    const started = performance.now();
    const child = spawn(program!, args);
    child.stdin.on('error', () => undefined).end(input);
    const timer = moment && 'ms' in moment ? setTimeout(kill, moment.ms) : undefined;
    const ended = new Promise<number | null>((resolve) => child.on('close', resolve));
    const [stdout, stderr, status] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
    return { status, stdout, stderr, killed, changes, ms: performance.now() - started };
  }

  process.on('message', async ({ order, method, params }) =>
    process.send!(await (order ? run(order) : ask(method, params))),
  );
}

/** An enrolled terminal that kills its own commands or their agent, and asks the agent without the cost of a CLI. */
export class Killer {
  private constructor(private readonly process: Running) {}

  static async start(world: World): Promise<Killer> {
    const script = world.write(join(world.root, 'launchers/killer.js'), programText(serveOrders));
    await world.terminal.ok(['cw', 'policy', 'enroll', '--kind', 'terminal', '--key', `script:${script}`]);
    await world.terminal.ok(['cw', 'policy', 'set', world.terminal.key, '*', 'full']);
    const places = [join(world.packageDir, 'dist/cw-runner'), world.paths.root, world.paths.socket];
    // Its commands have it as their launcher, and its own requests have the terminal.
    return new Killer(world.terminal.start(['node', script, ...places], { wiring: 'channel' }));
  }

  run(order: Order): Promise<Report> {
    return this.exchange({ order });
  }

  /** Starts an agent if the last one was killed. */
  ask<M extends keyof Api>(method: M, params: Api[M]['params']): Promise<{ result?: Api[M]['result'] }> {
    return this.exchange({ method, params });
  }

  private async exchange<Reply>(message: object): Promise<Reply> {
    const abandon = new AbortController();
    const onClose = (): void => abandon.abort(this.process.stderr);
    this.process.once('close', onClose).send(message as never);
    const [reply] = await once(this.process, 'message', { signal: abandon.signal });
    this.process.off('close', onClose);
    return reply;
  }
}
