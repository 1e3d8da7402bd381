import type { ChildProcess, Serializable, StdioOptions } from 'node:child_process';
import type { Environment } from '../../classify/types';

/** `pipes` captures the streams, `terminal` lends the launcher's own, and `channel` adds IPC for a nested launcher. */
export type Wiring = 'pipes' | 'terminal' | 'channel';

export type Order = { id: number } & (
  | { type: 'start'; argv: string[]; env: Environment; cwd: string; wiring: Wiring }
  | { type: 'input'; data: string | null }
  | { type: 'kill'; signal: NodeJS.Signals; group: boolean }
  | { type: 'relay'; message: Serializable }
);

export type Report = { id: number } & (
  | { type: 'started'; pid: number }
  | { type: 'stdout' | 'stderr'; base64: string }
  | { type: 'ended'; status: number | null; signal: NodeJS.Signals | null }
  | { type: 'relay'; message: Serializable }
);

/** The whole of a launcher process. It is written to a file as text, so it may use nothing from outside itself. */
export function serveCommands(): void {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const children = new Map<number, ChildProcess>();
  const report = (message: Report): unknown => process.send?.(message, undefined, {}, () => undefined);
  const signalChild = (child: ChildProcess, signal: NodeJS.Signals, group: boolean): void => {
    try {
      if (child.pid) process.kill(group ? -child.pid : child.pid, signal);
    } catch {
      child.kill(signal);
    }
  };

  const start = ({ id, argv: [program = '', ...args], env, cwd, wiring }: Order & { type: 'start' }): void => {
    const streams: Record<Wiring, StdioOptions> = {
      pipes: 'pipe',
      terminal: 'inherit',
      channel: ['ignore', 'pipe', 'pipe', 'ipc'],
    };
    // On Windows a detached command's children would each open a console, and cmd splits its line by itself.
    const detached = wiring !== 'terminal' && process.platform !== 'win32';
    const windowsVerbatimArguments = program.endsWith('cmd.exe');
    const child = spawn(program, args, { env, cwd, stdio: streams[wiring], detached, windowsVerbatimArguments });
    children.set(id, child);
    if (child.pid) report({ id, type: 'started', pid: child.pid });
    child.stdin?.on('error', () => undefined);
    for (const type of ['stdout', 'stderr'] as const) {
      child[type]?.on('data', (chunk: Buffer) => report({ id, type, base64: chunk.toString('base64') }));
    }
    child.on('error', ({ message }) => report({ id, type: 'stderr', base64: Buffer.from(message).toString('base64') }));
    child.on('message', (message) => report({ id, type: 'relay', message }));
    child.on('close', (status, signal) => {
      children.delete(id);
      report({ id, type: 'ended', status, signal });
    });
  };

  process.on('message', (order: Order) => {
    if (order.type === 'start') return start(order);
    const child = children.get(order.id);
    if (!child) return;
    if (order.type === 'kill') signalChild(child, order.signal, order.group);
    else if (order.type === 'relay') child.send(order.message, () => undefined);
    else if (order.data === null) child.stdin?.end();
    else child.stdin?.write(order.data);
  });
  // Ctrl-C is for the commands and for whoever started this launcher, which then ends it.
  process.on('SIGINT', () => undefined);
  const hangUp = (): void => {
    for (const child of children.values()) signalChild(child, 'SIGTERM', true);
    process.exit();
  };
  process.on('disconnect', hangUp).on('SIGHUP', hangUp).on('SIGTERM', hangUp);
}

/** The text of a script that runs these self-contained functions. */
export function programText(...parts: (() => void)[]): string {
  return parts.map((part) => `(${part.toString()})();\n`).join('');
}
