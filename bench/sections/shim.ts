import { existsSync } from 'node:fs';
import { commandLine } from '../../src/diagnostics/printable';
import type { RuleTerms } from '../../src/policy/types';
import { Screen } from '../../test/rig/screen';
import type { World } from '../../test/rig/world';
import { type Command, DISK_FETCH, Machine, PR_LIST, REV_PARSE } from '../machine';
import type { Row, Section } from '../report';
import { median, minus, spread } from '../statistics';
import { request, several } from '../stock';
import { EMPTY_NODE, race, type Schedule, SILENT, type Variant } from '../timer';

type Case = Command & { label: string; class: 'local' | 'read' | 'write' };

const RULES = 1000;
const DEPTH = 20;
const GOAL = 0.1;

const USUAL: Case[] = [
  { ...REV_PARSE, label: '`git rev-parse`', class: 'local' },
  { ...PR_LIST, output: SILENT, label: '`gh pr list`, instant gh', class: 'read' },
  { ...DISK_FETCH, label: '`git fetch` from a folder', class: 'read' },
];
const REAL: Case[] = [
  { argv: ['git', 'status'], output: /working tree clean/, label: '`git status`', class: 'local' },
  { argv: ['gh', '--version'], output: /^gh version/, label: '`gh --version`', class: 'local' },
  { argv: ['git', 'push', 'disk', 'feature'], output: /up-to-date/, label: '`git push` to a folder', class: 'write' },
];
/** These also go through the broker, whose saving hides the shim's cost, so they have no goal. */
const BROKERED: Case[] = [
  { ...PR_LIST, label: '`gh pr list`', class: 'read' },
  {
    argv: ['git', 'push', 'origin', 'feature'],
    before: 'git commit -q --allow-empty -m More',
    output: /feature -> feature/,
    label: '`git push` of a commit',
    class: 'write',
  },
];

async function measure(machine: Machine, setting: string, cases: Case[], schedule: Schedule): Promise<Row[]> {
  const { world } = machine;
  const variants: Record<string, Variant> = { node: EMPTY_NODE };
  for (const each of cases) {
    const found = (await world.cwJson(`explain -- ${commandLine(each.argv)}`)).class;
    if (found !== each.class) throw new Error(`${each.label} is ${found}, not ${each.class}`);
    variants[`bare ${each.label}`] = machine.bare(each);
    variants[`gated ${each.label}`] = machine.gated(each);
  }
  const audited = async (): Promise<number> => (await world.cwJson('audit verify')).rows;
  const rowsBefore = await audited();
  const times = await race(world, variants, schedule);
  const due = schedule.rounds * cases.filter((each) => each.class !== 'local').length;
  if ((await audited()) - rowsBefore < due) throw new Error(`${setting}: some runs left no audit row`);

  return cases.map(({ label, class: commandClass }) => {
    const samples = { bare: times[`bare ${label}`]!, gated: times[`gated ${label}`]!, node: times.node! };
    const added = minus(samples.gated, samples.bare);
    const share = median(added) / median(samples.node);
    const cells = {
      Command: label,
      Class: commandClass,
      Setting: setting,
      'Bare, ms': median(samples.bare).toFixed(1),
      'Added, ms': spread(added),
      'Node start, ms': median(samples.node).toFixed(1),
      'Added, Node starts': share.toFixed(3),
    };
    return { cells, goal: commandClass === 'write' ? undefined : { text: `≤ ${GOAL}`, met: share <= GOAL }, samples };
  });
}

/** In a pane right under the tmux server, whose session the enrolled terminal is attached to. */
async function inTmux(world: World, argv: string[]): Promise<void> {
  const screen = await Screen.open(world, { as: null });
  const client = world.terminal.start(['tmux', '-S', screen.socket, '-C', 'attach'], { input: null });
  await client.waitForStdout('%session-changed');
  const done = world.path('tmux-done');
  await screen.type(`${commandLine(argv)} && touch ${commandLine([done])}; exit`);
  await client.done;
  if (!existsSync(done)) throw new Error('the commands in tmux did not run to their end');
}

export const shim: Section = async ({ quick }) => {
  const rounds = quick ? 7 : 40;
  const rows: Row[] = [];
  await Machine.with({ instantGh: true }, async (machine) => {
    const { world } = machine;
    const harness = await world.enroll(world.harness());
    const shells = Array.from({ length: DEPTH }, () => ['sh', '-c', '"$@"; exit', 'sh']).flat();
    const places: Record<string, Schedule['place']> = {
      terminal: undefined,
      harness: (argv) => harness.ok(argv),
      tmux: (argv) => inTmux(world, argv),
      [`${DEPTH} processes deep`]: (argv) => world.terminal.ok([...shells, ...argv]),
    };
    for (const [setting, place] of Object.entries(places)) {
      rows.push(...(await measure(machine, setting, USUAL, { rounds, place })));
    }
  });

  const crowded = (setting: string, hosts: number, terms?: (index: number) => Partial<RuleTerms>): Promise<Row[]> =>
    Machine.with({ instantGh: true, hosts }, async (machine) => {
      const rules = terms ? several(RULES, (index): RuleTerms => ({ effect: 'deny', ...terms(index) })) : [];
      await request(machine.world, 'policy.addRule', rules);
      return measure(machine, setting, USUAL, { rounds });
    });
  rows.push(
    ...(await crowded('1,000 rules', 1, (index) => ({ launcher: `exe:/opt/program-${index}/*` }))),
    ...(await crowded('1,000 rules with targets', 1, (index) => ({ repo: `owner-${index}/*` }))),
    ...(await crowded('20 hosts', 20)),
  );
  await Machine.with({}, async (machine) => {
    rows.push(...(await measure(machine, 'terminal', REAL, { rounds })));
    const brokered = await measure(machine, 'loopback server', BROKERED, { rounds: Math.ceil(rounds / 3) });
    rows.push(...brokered.map((row) => ({ ...row, goal: undefined })));
  });
  return [
    {
      brief: {
        each: 'Added to {Command}, {Setting}',
        figure: '{Added, Node starts} Node starts',
        together: 'Added to a `local` or `read` command',
      },
      caption: `What the shim adds to the bare tool, over ${rounds} rounds (a third with the server):`,
      rows,
    },
  ];
};
