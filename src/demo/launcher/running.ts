import { EventEmitter } from 'node:events';
import { waitFor } from '../wait';
import type { Order, Report } from './program';

export interface Outcome {
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

/** A command that a launcher started. Emits `message` for what a nested launcher reports. */
export class Running extends EventEmitter {
  /** As the launcher sees it, and undefined until the command has started. */
  pid: number | undefined;
  outcome: Outcome | undefined;
  readonly done = new Promise<Outcome>((resolve) => this.once('close', resolve));
  private readonly chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };

  constructor(
    private readonly id: number,
    private readonly order: (order: Order) => void,
  ) {
    super();
  }

  get stdout(): string {
    return Buffer.concat(this.chunks.stdout).toString();
  }

  get stderr(): string {
    return Buffer.concat(this.chunks.stderr).toString();
  }

  write(data: string): void {
    this.order({ id: this.id, type: 'input', data });
  }

  endInput(): void {
    this.order({ id: this.id, type: 'input', data: null });
  }

  send(message: Order): void {
    this.order({ id: this.id, type: 'relay', message });
  }

  /** With `group`, every process of the command gets the signal, as with Ctrl-C. */
  kill(signal: NodeJS.Signals = 'SIGTERM', { group = false } = {}): void {
    this.order({ id: this.id, type: 'kill', signal, group });
  }

  waitForStdout(pattern: string | RegExp): Promise<string[]> {
    return this.waitForOutput('stdout', pattern);
  }

  waitForStderr(pattern: string | RegExp): Promise<string[]> {
    return this.waitForOutput('stderr', pattern);
  }

  receive(report: Report): void {
    if (report.type === 'started') this.pid = report.pid;
    else if (report.type === 'relay') this.emit('message', report.message);
    else if (report.type !== 'ended') this.chunks[report.type].push(Buffer.from(report.base64, 'base64'));
    else {
      this.outcome = { status: report.status, signal: report.signal, stdout: this.stdout, stderr: this.stderr };
      this.emit('close', this.outcome);
    }
  }

  private waitForOutput(stream: 'stdout' | 'stderr', pattern: string | RegExp): Promise<string[]> {
    const what = (): string => `${pattern} on ${stream}, after: ${this.stdout}${this.stderr}`;
    return waitFor(what, () => {
      const found = findIn(this[stream], pattern);
      if (!found && this.outcome) throw new Error(`the command ended without ${what()}`);
      return found;
    });
  }
}

/** The match and its groups. */
export function findIn(text: string, pattern: string | RegExp): string[] | null {
  if (typeof pattern !== 'string') return pattern.exec(text);
  return text.includes(pattern) ? [pattern] : null;
}
