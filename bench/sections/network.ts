import { createServer } from 'node:http';
import { Link } from '../link';
import { API_USER, type Command, DIRECT, FETCH, Machine, PR_LIST } from '../machine';
import type { Row, Section } from '../report';
import { median, over, spread } from '../statistics';
import { race } from '../timer';

const COMMANDS = { '`gh pr list`': PR_LIST, '`gh api user`': API_USER, '`git fetch`': FETCH };

/** The most that a warm gated run may take, as a share of the bare one. */
function goalFor(roundTripMs: number, { argv: [tool] }: Command): number | undefined {
  if (roundTripMs === 100) return 0.5;
  return roundTripMs === 0 && tool === 'gh' ? 1 : undefined;
}

export const network: Section = ({ quick }) =>
  Machine.with(DIRECT, async (machine) => {
    const { world } = machine;
    const rounds = quick ? 2 : 5;
    // gh matches no remote to a host with a port.
    world.env.GH_REPO = `${world.github.host}/acme/widgets`;
    const link = new Link(world);
    const port = await world.listen(createServer((_, response) => (link.hangUp(), response.end())));
    const hangUp = `curl -fsS http://127.0.0.1:${port}`;
    const rows: Row[] = [];
    for (const roundTripMs of [100, 30, 0]) {
      link.set({ roundTripMs });
      for (const [label, command] of Object.entries(COMMANDS)) {
        const gated = machine.gated(command);
        const variants = { bare: machine.bare(command), warm: gated, cold: { ...gated, before: hangUp } };
        const samples = await race(world, variants, { rounds, warmUps: 1 });
        const warm = over(samples.warm, samples.bare);
        const goal = goalFor(roundTripMs, command);
        const cells = {
          'Round trip': `${roundTripMs} ms`,
          Command: label,
          'Bare, ms': spread(samples.bare, 0),
          'Warm, ms': spread(samples.warm, 0),
          'Cold / bare': spread(over(samples.cold, samples.bare), 2),
          'Warm / bare': spread(warm, 2),
        };
        rows.push({ cells, goal: goal ? { text: `warm ≤ ${goal}`, met: median(warm) <= goal } : undefined, samples });
      }
    }
    return [
      {
        brief: {
          each: '{Command}, {Round trip} round trip',
          figure: '{Warm / bare} of bare',
          together: 'A gated command, {Round trip} round trip',
        },
        caption: `Bare against gated, over ${rounds} rounds:`,
        rows,
      },
    ];
  });
