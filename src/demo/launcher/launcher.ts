import type { EventEmitter } from 'node:events';
import type { Environment } from '../../classify/types';
import { shell } from '../shell';
import type { Order, Report, Wiring } from './program';
import { type Outcome, Running } from './running';

/** The way to a launcher process: a child process with IPC, or a command of another launcher. */
export interface Channel extends EventEmitter {
  send(order: Order): unknown;
}

export interface Surroundings {
  env: Environment;
  cwd: string;
}

export interface CommandOptions {
  /** Added to the launcher's; `undefined` removes a variable. */
  env?: Environment;
  cwd?: string;
  /** Standard input, which then ends. With `null` it stays open for `write`. */
  input?: string | null;
  wiring?: Wiring;
}

/** Drives a process that runs `serveCommands`. CmdWarden knows it, and so its commands, by the script's path. */
export class Launcher {
  private readonly running = new Map<number, Running>();
  private lastId = 0;
  private hasEnded = false;

  constructor(
    readonly script: string,
    private readonly channel: Channel,
    private readonly surroundings: () => Surroundings,
  ) {
    channel.on('message', (report: Report) => this.receive(report));
    const end = (): void => {
      this.hasEnded = true;
      for (const id of this.running.keys()) this.abandon(id);
    };
    // An error means that an order could not be sent.
    channel.on('close', end).on('error', end);
  }

  /** Starts another launcher as a command of this one, with `env` added for its own commands. */
  nest(script: string, env: Environment = {}): Launcher & { process: Running } {
    const running = this.start([process.execPath, script], { wiring: 'channel' });
    const surroundings = (): Surroundings => {
      const usual = this.surroundings();
      return { env: { ...usual.env, ...env }, cwd: usual.cwd };
    };
    return Object.assign(new Launcher(script, running, surroundings), { process: running });
  }

  /** A string is a line for the shell; an array is run with no shell. */
  start(command: string | string[], { env, cwd, input = '', wiring = 'pipes' }: CommandOptions = {}): Running {
    const id = ++this.lastId;
    const order = (message: Order): unknown => (this.hasEnded ? this.abandon(id) : this.channel.send(message));
    const running = new Running(id, order);
    this.running.set(id, running);
    const usual = this.surroundings();
    const argv = typeof command === 'string' ? shell.argv(command) : command;
    order({ id, type: 'start', argv, env: { ...usual.env, ...env }, cwd: cwd ?? usual.cwd, wiring });
    if (input) running.write(input);
    if (input !== null) running.endInput();
    return running;
  }

  sh(command: string | string[], options?: CommandOptions): Promise<Outcome> {
    return this.start(command, options).done;
  }

  /** The trimmed output of a command that must succeed. */
  async ok(command: string | string[], options?: CommandOptions): Promise<string> {
    const { status, signal, stdout, stderr } = await this.sh(command, options);
    if (status !== 0)
      throw new Error(`\`${[command].flat().join(' ')}\` ended with ${signal ?? status}: ${stderr}${stdout}`);
    return stdout.trim();
  }

  private receive(report: Report): void {
    this.running.get(report.id)?.receive(report);
    if (report.type === 'ended') this.running.delete(report.id);
  }

  private abandon(id: number): void {
    this.receive({ id, type: 'ended', status: null, signal: 'SIGHUP' });
  }
}
