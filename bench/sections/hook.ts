import { join } from 'node:path';
import { Machine } from '../machine';
import type { Row, Section } from '../report';
import { median, over, spread } from '../statistics';
import { EMPTY_NODE, race, SILENT, type Variant } from '../timer';

const GOAL = 0.2;

const before = (command: string) => ({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } });
const CASES: Record<string, [payload: object, output: RegExp]> = {
  '`npm test`': [before('npm test'), SILENT],
  '`gh pr list`': [before('gh pr list'), SILENT],
  'a line of five commands': [before('cd src && git add . && git commit -m "$(cat msg)" && git push'), SILENT],
  'a command that a rule denies': [before('gh repo delete acme/widgets'), /CW_POLICY/],
  '30 kB of output to mask': [
    { hook_event_name: 'PostToolUse', tool_response: { stdout: 'a line of a build log, 30 long\n'.repeat(1000) } },
    SILENT,
  ],
};

export const hook: Section = ({ quick }) =>
  Machine.with({}, async ({ world }) => {
    const harness = await world.enroll(world.harness());
    await world.terminal.ok('cw hook install claude && cw policy deny gh repo delete');
    const line: string = JSON.parse(world.read('.claude/settings.json')).hooks.PreToolUse[0].hooks[0].command;
    const variants: Record<string, Variant> = { node: EMPTY_NODE };
    for (const [index, [label, [payload, output]]] of Object.entries(CASES).entries()) {
      const file = world.write(join(world.root, `payload-${index}`), JSON.stringify(payload));
      variants[label] = { argv: ['/bin/sh', '-c', `${line} < ${file}`], output };
    }
    const rounds = quick ? 15 : 101;
    const times = await race(world, variants, { rounds, warmUps: 3, place: (argv) => harness.ok(argv) });
    const rows = Object.keys(CASES).map((label): Row => {
      const samples = { hook: times[label]!, node: times.node! };
      const starts = over(samples.hook, samples.node);
      return {
        cells: { Payload: label, ms: spread(samples.hook), 'Node starts': spread(starts, 2) },
        goal: { text: `≤ ${GOAL}`, met: median(starts) <= GOAL },
        samples,
      };
    });
    return [
      {
        brief: { each: 'The hook, for {Payload}', figure: '{Node starts} Node starts', together: "Claude Code's hook" },
        caption: `Claude Code's hook, with the shell that starts it, over ${rounds} rounds:`,
        rows,
      },
    ];
  });
