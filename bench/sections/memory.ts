import { setTimeout as sleep } from 'node:timers/promises';
import { API_USER, FETCH, Machine, PR_LIST, REV_PARSE } from '../machine';
import type { Row, Section } from '../report';
import { race } from '../timer';

/** One tick of the kernel's CPU accounting in the ten seconds that are watched. */
const CPU_GOAL_PERCENT = 0.1;

async function idle(machine: Machine, when: string, goal: number, waitMs: number): Promise<Row[]> {
  const agent = await machine.agentProbe();
  const atOnce = await agent.megabytes('VmRSS');
  // V8 gives memory back in up to three collections, some eight seconds apart, after work ends.
  await sleep(3 * waitMs);
  const cpuBefore = await agent.cpuMs();
  await sleep(waitMs);
  const percent = (100 * ((await agent.cpuMs()) - cpuBefore)) / waitMs;
  const settled = await agent.megabytes('VmRSS');
  return [
    {
      cells: { When: when, Measure: 'RSS', Figure: `${atOnce.toFixed(0)} MB, then ${settled.toFixed(0)} MB` },
      goal: { text: `< ${goal} MB`, met: Math.max(atOnce, settled) < goal },
      samples: { megabytes: [atOnce, settled] },
    },
    {
      cells: { When: when, Measure: 'CPU', Figure: `${percent.toFixed(3)}% of a core` },
      goal: { text: `< ${CPU_GOAL_PERCENT}%`, met: percent < CPU_GOAL_PERCENT },
      samples: { percent: [percent] },
    },
  ];
}

export const memory: Section = async ({ quick }) => {
  const [rounds, waitMs] = quick ? [3, 1000] : [50, 10_000];
  const afterStart = Machine.with({ keyring: true }, async (machine) => {
    await machine.world.terminal.ok('cw agent stop && git status');
    const { vault } = await machine.world.cwJson('agent status');
    if (vault !== 'unlocked') throw new Error(`the new agent's vault is ${vault}`);
    return idle(machine, 'After start, vault open', 70, waitMs);
  });
  const afterUse = Machine.with({}, async (machine) => {
    const commands = [PR_LIST, API_USER, FETCH, REV_PARSE].map((each) => [each.argv.join(' '), machine.gated(each)]);
    await race(machine.world, Object.fromEntries(commands), { rounds, warmUps: 0 });
    return idle(machine, `After harden and ${rounds * commands.length} commands`, 130, waitMs);
  });
  const rows = (await Promise.all([afterStart, afterUse])).flat();
  const seconds = waitMs / 1000;
  return [
    {
      brief: { each: '{When}: {Measure}', figure: '{Figure}' },
      caption: `RSS at once and ${4 * seconds} s later, and CPU in the last ${seconds} s of those:`,
      rows,
    },
  ];
};
