import { join } from 'node:path';
import { hardenInstantTools, Machine } from '../machine';
import type { Row, Section } from '../report';
import { median, minus, spread } from '../statistics';
import { EMPTY_NODE, race, SILENT, type Variant } from '../timer';

const GOAL = 0.1;
const MEMORY_GOAL_MB = 130;
/** A read of each tool, gh's first. aws has the largest pack. */
const READS = [
  'gh pr list',
  'aws ec2 describe-instances --region eu-west-1',
  'az storage account list -o table',
  'kubectl get pods -n default',
  'docker pull alpine',
  'npm view left-pad',
  'ssh -T git@github.com',
].map((line) => line.split(' ') as [string, ...string[]]);

/** Each tool is /bin/true, so that all the time that is added is the shim's. */
export const packs: Section = ({ quick }) =>
  Machine.with({ instantGh: true }, async (machine) => {
    const { world } = machine;
    await hardenInstantTools(
      world,
      READS.slice(1).map(([tool]) => tool),
    );

    const variants: Record<string, Variant> = { node: EMPTY_NODE, bare: { argv: ['/bin/true'], output: SILENT } };
    for (const [tool, ...args] of READS) {
      const found = (await world.cwJson(`explain -- ${tool} ${args.join(' ')}`)).class;
      if (found !== 'read') throw new Error(`the command of ${tool} is ${found}, not read`);
      variants[tool] = { argv: [join(world.paths.bin, tool), ...args], output: SILENT };
    }
    const times = await race(world, variants, { rounds: quick ? 15 : 60 });
    const rows = READS.map((words): Row => {
      const samples = { bare: times.bare!, gated: times[words[0]]!, node: times.node! };
      const added = minus(samples.gated, samples.bare);
      const share = median(added) / median(samples.node);
      const cells = {
        Command: `\`${words.join(' ')}\``,
        'Added, ms': spread(added),
        'Beyond gh, ms': spread(minus(samples.gated, times.gh!)),
        'Added, Node starts': share.toFixed(3),
      };
      return { cells, goal: { text: `≤ ${GOAL}`, met: share <= GOAL }, samples };
    });
    const megabytes = await (await machine.agentProbe()).megabytes('VmRSS');
    const memory: Row = {
      cells: { Measure: 'RSS', Figure: `${megabytes.toFixed(0)} MB` },
      goal: { text: `< ${MEMORY_GOAL_MB} MB`, met: megabytes < MEMORY_GOAL_MB },
      samples: { megabytes: [megabytes] },
    };
    return [
      {
        brief: {
          each: 'Added to {Command}',
          figure: '{Added, Node starts} Node starts',
          together: 'Added to a `read` of any built-in tool',
        },
        caption: 'With every built-in pack hardened:',
        rows,
      },
      {
        brief: { each: "The agent's RSS after those", figure: '{Figure}' },
        caption: 'The agent after those commands:',
        rows: [memory],
      },
    ];
  });
