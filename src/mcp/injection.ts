import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { statSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { call } from '../cli/client';
import { runnerCommand } from '../cli/runner';
import { attempt, CwError } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { type Found, replaceFound } from '../secrets/finder';
import { maskFor, referencedName } from '../secrets/reference';

export interface Order {
  command: string[];
  secrets: string[];
  envFiles: string[];
  cwd?: string;
  reason?: string;
  timeoutSeconds: number;
  maxOutput: number;
}

export interface Ended {
  exitCode: number;
  stdout: string;
  stderr: string;
  truncated: boolean;
}

/** Read past the limit, so that a value which the limit would cut in two is still found. */
const OVERREAD = 16 * 1024;
/** The runner has passed on all of the command's output when it exits. What that left running keeps the pipes open. */
const LINGER_MS = 250;
const WAITING = /^CmdWarden: waiting for the person .*\(request (\w+)\)\n/gm;

function runnerArguments({ secrets, envFiles, timeoutSeconds, command }: Order): string[] {
  // Under `cw run`, a variable may stand for a secret of another name.
  const variable = (word: string): string => {
    const name = referencedName(process.env[word] ?? '');
    return name ? `+${word}=${name}` : `+${word}`;
  };
  const files = envFiles.map((file) => `--env-file=${file}`);
  return [...secrets.map(variable), ...files, `--timeout=${timeoutSeconds}`, '--', ...command];
}

/** `cw inject` fills in every inherited reference, and this run is to get only the secrets that it names. */
const INHERITED = Object.fromEntries(Object.entries(process.env).filter(([, value]) => !referencedName(value ?? '')));

function folderOf({ cwd = '.' }: Order): string {
  if (attempt(() => statSync(cwd).isDirectory())) return resolve(cwd);
  throw new CwError('CW_USAGE', `${cwd} is not a folder`, 'Give cwd as a full path, or leave it out.');
}

function shown(text: string, values: Found[], limit: number): string {
  const within = values.filter(({ start }) => start < limit);
  return replaceFound(text.slice(0, limit), within, maskFor).replace(/\p{Surrogate}$/u, '');
}

/** One `cw inject`, from its start until its result is collected. Emits `waiting` when it has a card. */
export class Injection extends EventEmitter {
  /** The id of its latest card. */
  request: string | undefined;
  readonly ended: Promise<Ended>;
  private readonly child: ChildProcess;
  private readonly output = { stdout: '', stderr: '' };

  constructor(
    private readonly paths: HomePaths,
    readonly order: Order,
  ) {
    super();
    const [runner = '', ...args] = runnerCommand('inject', runnerArguments(order));
    const cwd = folderOf(order);
    this.child = spawn(runner, args, {
      cwd,
      env: { ...INHERITED, PWD: cwd, CW_REASON: order.reason },
      stdio: ['ignore', 'pipe', 'pipe'],
      // The harness's terminal is not the command's to draw on.
      detached: true,
      windowsHide: true,
    });
    this.collect('stdout', this.child.stdout);
    this.collect('stderr', this.child.stderr);
    this.ended = this.finish();
    this.ended.catch(() => undefined);
  }

  /** The runner passes the signal on, and what the command started shares its group. */
  stop(): void {
    const { pid, exitCode, signalCode } = this.child;
    if (pid && exitCode === null && signalCode === null && !attempt(() => process.kill(-pid))) this.child.kill();
  }

  private collect(name: 'stdout' | 'stderr', stream: Readable | null): void {
    stream?.setEncoding('utf8').on('data', (text: string) => {
      if (this.output[name].length > this.order.maxOutput + OVERREAD) return;
      const request = name === 'stderr' ? [...text.matchAll(WAITING)].at(-1)?.[1] : undefined;
      this.output[name] += request ? text.replace(WAITING, '') : text;
      if (!request) return;
      this.request = request;
      this.emit('waiting');
    });
  }

  private async finish(): Promise<Ended> {
    const { child, order } = this;
    const closed = new Promise((done) => {
      child.once('close', done).once('exit', () => setTimeout(() => setImmediate(done), LINGER_MS).unref());
    });
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    await closed;
    const texts = [this.output.stdout, this.output.stderr].map((text) => text.slice(0, order.maxOutput + OVERREAD));
    // The runner masks the values that it gave out. A command may print another of the vault's.
    const found = texts.some(Boolean) ? await call(this.paths, 'mcp.find', { texts }) : [];
    const [stdout = '', stderr = ''] = texts.map((text, index) => shown(text, found[index] ?? [], order.maxOutput));
    const truncated = texts.some((text) => text.length > order.maxOutput);
    return { exitCode: code ?? 128 + constants.signals[signal], stdout, stderr, truncated };
  }
}
