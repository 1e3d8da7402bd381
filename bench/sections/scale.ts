import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../../test/rig/tools';
import { timeConsole, timeMcp } from '../clients';
import { Machine } from '../machine';
import type { Row, Section } from '../report';
import { furnish, SIZES, type Sizes } from '../scale/home';
import { CONSOLE_CALLS, LAST_STEPS, mcpCalls, NOT_TIMED, type Step, STEPS } from '../scale/steps';
import { median } from '../statistics';
import { EMPTY_NODE, race, type Variant } from '../timer';

const FACTOR = 10;
/** How many steps go between two Node starts. */
const NODE_EVERY = 10;
const SLOWEST = 4;

type Times = Record<string, number[]>;

function assertEachCommandIsListed(): void {
  const ids = Object.keys(JSON.parse(readFileSync(join(checkout, 'dist/oclif.manifest.json'), 'utf8')).commands);
  const timed = [...STEPS, ...LAST_STEPS].map(([line]) => {
    const [, topic = '', verb] = /\bcw (\S+) ?(\S*)/.exec(line) ?? [];
    return ids.includes(`${topic}:${verb}`) ? `${topic}:${verb}` : topic;
  });
  const missing = ids.filter((id) => !timed.includes(id) && !NOT_TIMED[id]);
  if (missing.length > 0) throw new Error(`Give a step or a reason in bench/scale/steps.ts for: ${missing.join(', ')}`);
}

function variantsOf(steps: Step[]): Record<string, Variant> {
  return Object.fromEntries(
    steps.flatMap(([line, output, before], index): [string, Variant][] => [
      ...(index % NODE_EVERY === 0 ? [[`node ${index}`, EMPTY_NODE] as [string, Variant]] : []),
      [`\`${line.replace(/^PATH=\S+ /, '')}\``, { argv: ['eval', line], output, before }],
    ]),
  );
}

const named = (prefix: string, times: Times): Times =>
  Object.fromEntries(Object.entries(times).map(([name, samples]) => [`${prefix} \`${name}\``, samples]));

/** In Node starts. */
function measure(factor: number, rounds: number): Promise<Times> {
  const sizes = Object.fromEntries(Object.entries(SIZES).map(([name, size]) => [name, size * factor])) as Sizes;
  return Machine.with({ instantGh: true }, async (machine) => {
    const { world } = machine;
    const harness = await furnish(world, sizes);
    const schedule = { warmUps: 0, inOrder: true };
    const all = Object.entries({
      ...(await race(world, variantsOf(STEPS), { ...schedule, rounds })),
      ...named('MCP', await timeMcp(world, harness, mcpCalls(sizes), rounds)),
      ...named('Console', await timeConsole(world, CONSOLE_CALLS, rounds)),
      ...(await race(world, variantsOf(LAST_STEPS), { ...schedule, rounds: 1 })),
    });
    const isNode = ([name]: [string, unknown]): boolean => name.startsWith('node ');
    const start = median(all.filter(isNode).flatMap(([, samples]) => samples));
    const steps = all.filter((entry) => !isNode(entry));
    return Object.fromEntries(steps.map(([name, samples]) => [name, samples.map((ms) => ms / start)]));
  });
}

export const scale: Section = async ({ quick }) => {
  assertEachCommandIsListed();
  const rounds = quick ? 1 : 3;
  const [usual, larger] = [await measure(1, rounds), await measure(FACTOR, rounds)];
  const rows = Object.keys(usual).map((name): Row => {
    const samples = { usual: usual[name]!, larger: larger[name]! };
    const [small, large] = [median(samples.usual), median(samples.larger)];
    return {
      cells: { Step: name, Realistic: small.toFixed(1), Larger: large.toFixed(1), Growth: (large / small).toFixed(1) },
      goal: { text: `≤ ${FACTOR}`, met: large / small <= FACTOR },
      samples,
    };
  });
  const holds = Object.entries(SIZES).map(([name, size]) => `${size} ${name}`);
  const caption = `Node starts over ${rounds} rounds, with ${holds.join(', ')}, and with ${FACTOR} times as many:`;
  const slowest = (size: string): Row[] =>
    rows.toSorted((one, other) => Number(other.cells[size]) - Number(one.cells[size])).slice(0, SLOWEST);
  const slow = [...new Set([...slowest('Realistic'), ...slowest('Larger')])].map(({ cells }) => ({ cells }));
  return [
    {
      caption,
      rows,
      brief: { each: '{Step}', figure: '{Growth} times as long', together: `${FACTOR} times the input` },
    },
    {
      caption: 'The slowest:',
      rows: slow,
      brief: { each: '{Step}', figure: '{Realistic}, then {Larger} Node starts' },
    },
  ];
};
