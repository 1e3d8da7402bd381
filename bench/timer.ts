import { join } from 'node:path';
import { shellQuote } from '../src/diagnostics/printable';
import type { World } from '../test/rig/world';
import { several } from './stock';

export interface Variant {
  argv: string[];
  env?: Record<string, string>;
  /** Must match standard output and error together, on every run. */
  output: RegExp;
  /** A shell line that runs before each run, untimed. */
  before?: string;
}

/** Runs a command to its end, in the place whose cost is measured. */
export type Place = (argv: string[]) => Promise<unknown>;

export interface Schedule {
  rounds: number;
  /** Rounds that come first, and are checked but not counted. */
  warmUps?: number;
  place?: Place;
  /** For variants that build on each other. */
  inOrder?: boolean;
}

export const SILENT = /^$/;
export const EMPTY_NODE: Variant = { argv: [process.execPath, '-e', ''], output: SILENT };

/** Seeded, so that no variant always follows the same one and every run of the benchmark has the same order. */
function shuffledRounds<Name>(names: Name[], rounds: number): Name[] {
  let state = 1;
  const random = (): number => (state = (state * 48271) % 2147483647);
  const shuffled = (): Name[] =>
    names
      .map((name) => ({ name, rank: random() }))
      .sort((one, other) => one.rank - other.rank)
      .map(({ name }) => name);
  return Array.from({ length: rounds }, shuffled).flat();
}

/** bash holds the clock: it forks in a fraction of Node's time, and is no launcher of its own. */
function timedRun({ argv, env = {}, before }: Variant): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
  return `${before ? `{ ${before}; } >/dev/null || exit` : ''}
    exec 3>"$0.output"
    start=$EPOCHREALTIME
    ${[...variables, ...argv.map((word) => shellQuote(word))].join(' ')} </dev/null >&3 2>&3
    status=$? end=$EPOCHREALTIME
    IFS= read -rd '' output <"$0.output"
    printf '%s\\0' "$status $start $end" "$output" >&4`;
}

/** Each variant's wall time in milliseconds, one a round. Throws unless every run succeeded with its output. */
export async function race<Name extends string>(
  world: World,
  variants: Record<Name, Variant>,
  { rounds, warmUps = 2, inOrder, place = (argv) => world.terminal.ok(argv) }: Schedule,
): Promise<Record<Name, number[]>> {
  const names = Object.keys(variants) as Name[];
  const order = inOrder ? several(warmUps + rounds, () => names).flat() : shuffledRounds(names, warmUps + rounds);
  const lines = [
    'exec 4>"$0.results"',
    ...names.map((name, index) => `run${index}() {\n${timedRun(variants[name])}\n}`),
    ...order.map((name) => `run${names.indexOf(name)}`),
  ];
  const script = world.write(join(world.env.TMPDIR!, 'race.sh'), `${lines.join('\n')}\n`);
  await place(['bash', script]);

  const fields = world.read(`${script}.results`).split('\0');
  const samples = Object.fromEntries(names.map((name) => [name, [] as number[]])) as Record<Name, number[]>;
  const failures = new Set<string>();
  for (const [index, name] of order.entries()) {
    const [status, start, end] = (fields[2 * index] ?? '').split(' ');
    const output = fields[2 * index + 1] ?? '';
    const { argv, output: expected } = variants[name];
    if (status !== '0' || !expected.test(output)) {
      failures.add(`${name}: ${argv[0]} should print ${expected}, and ended with ${status}:\n${output.slice(-1000)}`);
    }
    if (index >= warmUps * names.length) samples[name].push(Math.round((Number(end) - Number(start)) * 1e6) / 1e3);
  }
  if (failures.size > 0) throw new Error([...failures].join('\n'));
  return samples;
}
