import { API_USER, Machine } from '../machine';
import type { Row, Section, Table } from '../report';
import { median, over, spread } from '../statistics';
import { several } from '../stock';
import { EMPTY_NODE, race, SILENT } from '../timer';

const HOMES = [60, 600];
/** A confined start, as a multiple of one that is not. */
const START_GOAL = 2;
/** A gated command inside, as a multiple of one under an unconfined harness. */
const INSIDE_GOAL = 1.1;

const start = (flags: string[], [program = '', ...args]: string[]): string[] => [
  ...['cw', 'run', 'claude', '--command', program, ...flags],
  ...['--', ...args],
];

async function starts({ world }: Machine, rounds: number): Promise<Table> {
  const rows: Row[] = [];
  for (const size of HOMES) {
    several(size, (index) => world.mkdir(`folder-${index}`));
    const variants = {
      confined: { argv: start([], ['/bin/true']), output: SILENT },
      free: { argv: start(['--no-confine'], ['/bin/true']), output: SILENT },
      node: EMPTY_NODE,
    };
    const samples = await race(world, variants, { rounds, warmUps: 1 });
    rows.push({
      cells: {
        Folders: `${size}`,
        Confined: spread(over(samples.confined, samples.node)),
        'Not confined': spread(over(samples.free, samples.node)),
      },
      goal: { text: `≤ ${START_GOAL} × unconfined`, met: median(over(samples.confined, samples.free)) <= START_GOAL },
      samples,
    });
  }
  return {
    brief: {
      each: '`cw run`, {Folders} folders in the home',
      figure: '{Confined} Node starts, {Not confined} unconfined',
    },
    caption: `From \`cw run\` to the end of an instant harness, in empty Node starts, over ${rounds} rounds:`,
    rows,
  };
}

async function inside(machine: Machine, rounds: number): Promise<Table> {
  const { world } = machine;
  const variants = { gated: machine.gated(API_USER), node: EMPTY_NODE };
  const under = (flags: string[]) =>
    race(world, variants, { rounds, place: (argv) => world.terminal.ok(start(flags, argv)) });
  const [confined, free] = [await under([]), await under(['--no-confine'])];
  const [within, without] = [over(confined.gated, confined.node), over(free.gated, free.node)];
  const row: Row = {
    cells: { Command: '`gh api user`', Confined: spread(within), 'Not confined': spread(without) },
    goal: { text: `≤ ${INSIDE_GOAL} × unconfined`, met: median(within) <= INSIDE_GOAL * median(without) },
    samples: { confined: confined.gated, free: free.gated },
  };
  return {
    brief: { each: '{Command} inside', figure: '{Confined} Node starts, {Not confined} unconfined' },
    caption: `A gated command of the harness, in empty Node starts, over ${rounds} rounds:`,
    rows: [row],
  };
}

export const run: Section = ({ quick }) =>
  Machine.with({}, async (machine) => [await starts(machine, quick ? 3 : 15), await inside(machine, quick ? 5 : 25)]);
