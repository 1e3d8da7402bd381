import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { Launcher, type Surroundings } from '../../src/demo/launcher/launcher';
import { programText, serveCommands } from '../../src/demo/launcher/program';
import type { HomePaths } from '../../src/home/paths';
import { type Isolation, SYSTEM_ENVIRONMENT } from './isolation';
import { tools } from './tools';

/** Runs inside the world, as text: hands listening sockets out, and at the end kills what descends from tini. */
function serveWorld() {
  const { readdirSync, readFileSync } = process.getBuiltinModule('node:fs');
  const { createServer } = process.getBuiltinModule('node:net');
  const reaper = process.ppid;

  process.on('message', async ({ type, ticket, module, paths }) => {
    if (type === 'listen') {
      const server = createServer().listen(0, '127.0.0.1', () =>
        process.send!({ ticket }, server, () => server.close()),
      );
    } else if (type === 'throwaway') {
      (await import(module)).makeThrowawayHome(paths);
      process.send!({ ticket });
    }
  });

  const living = () =>
    readdirSync('/proc').flatMap((name) => {
      try {
        const [state, parent] = readFileSync(`/proc/${parseInt(name)}/stat`, 'utf8')
          .replace(/.*\) /s, '')
          .split(' ');
        return state === 'Z' ? [] : [{ pid: Number(name), parent: Number(parent) }];
      } catch {
        return [];
      }
    });
  // Orphans become tini's children, so killing children until none is left reaches every descendant and nothing else.
  const children = () =>
    living().filter(({ pid, parent }) => pid !== process.pid && [reaper, process.pid].includes(parent));
  process.on('exit', () => {
    if (process.ppid !== reaper) return;
    for (let left = children(); left.length > 0; left = children()) {
      for (const { pid } of left) {
        try {
          process.kill(pid, 'SIGKILL');
        } catch {
          // It ended by itself.
        }
      }
    }
  });
}

/** The world's first processes: tini, which adopts orphans, and under it the program that starts all the rest. */
export class Init {
  readonly launcher: Launcher;
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private readonly servers: Server[] = [];
  private readonly awaited: ((socket?: Server) => void)[] = [];

  constructor(root: string, isolation: Isolation, surroundings: () => Surroundings) {
    const script = join(root, 'init.js');
    writeFileSync(script, programText(serveWorld, serveCommands));
    const [program, ...args] = [...isolation.prefix, tools.tini, '-s', '--', process.execPath, script];
    this.child = spawn(program, args, {
      cwd: root,
      env: SYSTEM_ENVIRONMENT,
      detached: true,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    this.ended = once(this.child, 'exit');
    this.child.on('message', ({ ticket }, socket) => this.awaited[ticket]?.(socket));
    this.launcher = new Launcher(script, this.child, surroundings);
  }

  /** The server stays in the test's process, on a socket that was opened in the world's network namespace. */
  async listen(server: Server) {
    this.servers.push(server);
    await once(server.listen(await this.ask({ type: 'listen' })), 'listening');
    return (server.address() as { port: number }).port;
  }

  /** Made by the process that starts all launchers, the home sees those and nothing older. */
  async makeThrowawayHome(module: string, paths: HomePaths) {
    await this.ask({ type: 'throwaway', module, paths });
  }

  async stop() {
    if (this.child.connected) this.child.disconnect();
    await this.ended;
    for (const server of this.servers) server.close();
  }

  private ask(order: object) {
    return new Promise<Server | undefined>((resolve, reject) => {
      const ticket = this.awaited.push(resolve) - 1;
      this.ended.then(() => reject(new Error('the world has ended; its first process may have said why above')));
      this.child.send({ ...order, ticket });
    });
  }
}
