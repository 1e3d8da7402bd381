import { setTimeout as pause } from 'node:timers/promises';
import { done, paint } from '../cli/format';
import { CwError } from '../diagnostics/error';
import { printable } from '../diagnostics/printable';
import type { Outcome } from './launcher/running';

export type Actor = 'terminal' | 'harness';

const READING_MS = 1500;

/** Shows the tour, and keeps what was run for `--json`. */
export class Narrator {
  readonly transcript: ({ launcher: Actor; command: string } & Outcome)[] = [];
  private scenes = 0;

  constructor(
    readonly print: (...lines: string[]) => void,
    private readonly isWatched: boolean,
  ) {}

  async scene(title: string): Promise<void> {
    if (this.isWatched) await pause(READING_MS);
    this.print('', paint('bold', `${++this.scenes}. ${title}`));
  }

  command(launcher: Actor, command: string): void {
    this.print(`   ${paint(launcher === 'harness' ? 'yellow' : 'cyan', `${launcher} $`)} ${command}`);
  }

  output(launcher: Actor, command: string, outcome: Outcome): void {
    this.transcript.push({ launcher, command, ...outcome });
    const text = `${outcome.stderr}${outcome.stdout}`.trimEnd().replaceAll('\t', '  ');
    if (text) this.print(...text.split('\n').map((line) => `     ${paint('dim', printable(line))}`.trimEnd()));
  }

  /** Says what the scene showed, but only if it did. */
  conclude(holds: boolean, claim: string): void {
    if (!holds) throw new CwError('CW_INTERNAL', `the tour meant to show this, but it did not happen: ${claim}`);
    this.print(`   ${done(claim)}`);
  }
}
