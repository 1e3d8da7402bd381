import { createHash } from 'node:crypto';
import type { Table } from '../bench/report';

const MAX_EXAMPLES = 3;
const MAX_EXAMPLE_LENGTH = 600;

export interface Settings {
  seed: number;
  scale: number;
  /** The scenario breaks each of its own invariants, to show that its checks notice. */
  sabotage: boolean;
}

interface Tally {
  checked: number;
  violated: number;
  examples: string[];
}

/** A stream of choices that depends only on its name. */
export class Dice {
  private rolls = 0;

  constructor(private readonly name: string) {}

  below(limit: number): number {
    return createHash('sha256').update(`${this.name} ${this.rolls++}`).digest().readUInt32BE() % limit;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }
}

/** One run of a scenario: its settings, and what it found. */
export class Trial {
  readonly tallies = new Map<string, Tally>();
  readonly figures: string[] = [];

  constructor(readonly settings: Settings) {}

  get sabotage(): boolean {
    return this.settings.sabotage;
  }

  /** `full` at scale 1. */
  size(full: number, least = 1): number {
    return Math.max(least, Math.round(full * this.settings.scale));
  }

  /** Parts that run side by side each take their own. */
  dice(part: string): Dice {
    return new Dice(`${this.settings.seed} ${part}`);
  }

  check(invariant: string, holds: boolean, evidence: unknown): void {
    const tally = this.tallies.get(invariant) ?? { checked: 0, violated: 0, examples: [] };
    this.tallies.set(invariant, tally);
    tally.checked++;
    if (!holds && ++tally.violated <= MAX_EXAMPLES)
      tally.examples.push(`${JSON.stringify(evidence)}`.slice(0, MAX_EXAMPLE_LENGTH));
  }

  get table(): Table {
    const rows = [...this.tallies].map(([Invariant, { checked, violated }]) => ({
      cells: { Invariant, Checked: grouped(checked), Violated: grouped(violated) },
      goal: { text: '0', met: violated === 0 },
    }));
    return { caption: this.figures.join(' '), rows };
  }
}

export type Scenario = (trial: Trial) => Promise<void>;

export const grouped = (count: number): string => Math.round(count).toLocaleString('en');
export const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Lets every part end, and so clean up, before it fails with the first error. */
export async function sideBySide(parts: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(parts);
  await Promise.all(parts);
}
