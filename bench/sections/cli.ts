import { join } from 'node:path';
import { Machine, PR_LIST, REV_PARSE } from '../machine';
import type { Row, Section, Table } from '../report';
import { median, over, spread } from '../statistics';
import { EMPTY_NODE, race, SILENT, type Variant } from '../timer';

const PLAIN_GOAL = 3;
const COLD_GOAL = 6;

const PLAIN: Record<string, RegExp> = {
  whoami: /terminal/,
  'explain -- git push': /write/,
  'agent status': /running/i,
  'policy list': /terminal/,
  'policy sessions --json': /^\[\]/,
  'requests --json': /^\[\]/,
  audit: /harden/,
  'audit verify': /\d/,
  'completion bash': /complete /,
  '--help': /whoami/,
  '--version': /\d+\.\d+/,
};

async function plainCommands({ world }: Machine, rounds: number): Promise<Table> {
  const entries = { npm: join(world.bin, 'cw'), home: join(world.paths.bin, 'cw') };
  const variants: Record<string, Variant> = {};
  for (const [line, output] of Object.entries(PLAIN)) {
    for (const [entry, cw] of Object.entries(entries)) {
      variants[`${entry} ${line}`] = { argv: [cw, ...line.split(' ')], output };
    }
    variants[`node ${line}`] = EMPTY_NODE;
  }
  const times = await race(world, variants, { rounds, warmUps: 1 });
  const rows = Object.keys(PLAIN).map((line): Row => {
    const samples = { npm: times[`npm ${line}`]!, home: times[`home ${line}`]!, node: times[`node ${line}`]! };
    const [npm, home] = [over(samples.npm, samples.node), over(samples.home, samples.node)];
    const slower = Math.max(median(npm), median(home));
    return {
      cells: {
        Command: `\`cw ${line}\``,
        "npm's `cw`": spread(npm),
        '`$CW_HOME/bin/cw`': spread(home),
        Slower: slower.toFixed(1),
      },
      goal: { text: `< ${PLAIN_GOAL}`, met: slower < PLAIN_GOAL },
      samples,
    };
  });
  return {
    brief: { each: '{Command}', figure: '{Slower} Node starts', together: 'A plain `cw` command' },
    caption: `Plain commands with the agent running, in empty Node starts, over ${rounds} rounds:`,
    rows,
  };
}

async function coldStarts(machine: Machine, rounds: number): Promise<Table> {
  const before = 'cw agent stop';
  const cases = {
    '`git rev-parse` (`local`)': machine.gated({ ...REV_PARSE, before }),
    '`gh pr list` (`read`), instant gh': machine.gated({ ...PR_LIST, output: SILENT, before }),
  };
  const variants = { ...cases, node: { ...EMPTY_NODE, before } };
  const times = await race<string>(machine.world, variants, { rounds, warmUps: 1 });
  const rows = Object.keys(cases).map((label): Row => {
    const samples = { gated: times[label]!, node: times.node! };
    const starts = over(samples.gated, samples.node);
    return {
      cells: { Command: label, ms: spread(samples.gated, 0), 'Node starts': spread(starts) },
      goal: { text: `< ${COLD_GOAL}`, met: median(starts) < COLD_GOAL },
      samples,
    };
  });
  return {
    brief: {
      each: '{Command}, starting the agent',
      figure: '{Node starts} Node starts',
      together: 'A command that starts the agent',
    },
    caption: `The first gated command, with no agent running, over ${rounds} rounds:`,
    rows,
  };
}

export const cli: Section = ({ quick }) =>
  Machine.with({ instantGh: true, keyring: true }, async (machine) => [
    await plainCommands(machine, quick ? 2 : 9),
    await coldStarts(machine, quick ? 3 : 11),
  ]);
