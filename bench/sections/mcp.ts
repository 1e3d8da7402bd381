import { type Call, timeMcp } from '../clients';
import { Machine } from '../machine';
import type { Section } from '../report';
import { median, over, spread } from '../statistics';
import { EMPTY_NODE, race } from '../timer';

const GOAL = 0.5;
const WARM_UPS = 20;

const RUN_TRUE: Call = ['run_with_secrets', { command: ['true'], secrets: ['SECRET'] }, /exitCode\W+0/];

export const mcp: Section = ({ quick }) =>
  Machine.with({}, async ({ world }) => {
    const harness = await world.enroll(world.harness());
    await world.terminal.ok('cw save SECRET && cw policy allow inject true --secret SECRET', {
      input: 'a-made-up-value',
    });
    const rounds = quick ? 15 : 101;
    const calls = (await timeMcp(world, harness, [RUN_TRUE], WARM_UPS + rounds)).run_with_secrets!.slice(WARM_UPS);
    const { node } = await race(world, { node: EMPTY_NODE }, { rounds, place: (argv) => harness.ok(argv) });
    const starts = over(calls, node);
    const row = {
      cells: { Call: '`true` with one secret', ms: spread(calls), 'Node starts': spread(starts, 2) },
      goal: { text: `≤ ${GOAL}`, met: median(starts) <= GOAL },
      samples: { calls, node },
    };
    return [
      {
        brief: { each: 'A warm `run_with_secrets`', figure: '{Node starts} Node starts' },
        caption: `A warm \`run_with_secrets\`, over ${rounds} rounds:`,
        rows: [row],
      },
    ];
  });
