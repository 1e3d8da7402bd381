import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Card } from '../../src/gate/types';
import { codeOf, FETCH, onStage, restartAgent, wasReleased, WRITE } from '../stage';
import type { Scenario } from '../trial';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
const YEAR_MS = 365 * DAY_MS;

/** Runs in the agent, as text: its wall clock, and no other, is off by what a file beside this script says. */
function shiftClock(): void {
  const { readFileSync } = process.getBuiltinModule('node:fs');
  const [RealDate, realNow] = [Date, Date.now];
  const now = (): number => realNow() + Number(readFileSync(`${module.path}/offset`, 'utf8'));
  RealDate.now = now;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args, made) => Reflect.construct(target, args.length > 0 ? args : [now()], made),
  });
}

export const clock: Scenario = (trial) =>
  onStage({}, async (world) => {
    const { terminal } = world;
    const dice = trial.dice('clock');
    const file = join(world.root, 'tmp/offset');
    let offset = 0;
    const jump = async (ms: number): Promise<void> => {
      renameSync(world.write(`${file}.new`, String((offset += ms))), file);
      await terminal.ok('cw requests');
    };
    world.write(file, '0');
    await restartAgent(world, { preload: shiftClock });
    const harness = await world.enroll(world.harness());
    const answer = async (verb: string): Promise<void> => {
      await harness.sh(WRITE);
      const cards: Card[] = await world.cwJson('requests');
      await terminal.ok(`cw ${verb} ${cards.at(-1)?.id}`);
    };
    // A step forward is also what the agent sees of a night's sleep, so it stands for time that passes.
    const backAndOn = async (minutes: number): Promise<void> => {
      await jump(-dice.pick([DAY_MS, 40 * DAY_MS, 3 * YEAR_MS]));
      await jump(trial.sabotage ? 0 : minutes * MINUTE_MS);
    };

    const rounds = trial.size(4);
    for (let round = 0; round < rounds; round++) {
      for (const [what, verb, minutes] of [
        ['An approval', 'approve', 11],
        ['A session', 'approve --session', 61],
      ] as const) {
        await answer(verb);
        await backAndOn(minutes);
        const late = await harness.sh(WRITE);
        trial.check(`${what} ends on time though the clock went back`, codeOf(late) === 'CW_NO_GATE', late);
        if (trial.sabotage) await jump(20 * YEAR_MS);
      }
      await answer('deny');
      await backAndOn(3);
      const asked = await harness.sh(WRITE);
      trial.check('A denial ends on time though the clock went back', codeOf(asked) === 'CW_NO_GATE', asked);
      await jump(-offset);
    }

    const other = await world.network.addHost('ghe.example.com');
    world.login(other);
    await terminal.ok('cw harden gh git');
    await terminal.ok(WRITE, { env: { CW_REASON: 'before' } });
    for (const years of [-55, 12, 25]) {
      await jump(years * YEAR_MS - offset);
      const run = await (trial.sabotage ? harness : terminal).sh(WRITE);
      trial.check('Calls go on in another year', wasReleased(run), run);
      // A new agent looks at its stored certificates again. git may refuse them: its own clock is right.
      await restartAgent(world, { preload: shiftClock });
      await terminal.sh(FETCH);
    }
    await jump(-offset);
    await terminal.ok(trial.sabotage ? `cw agent stop && rm ${world.paths.audit}/*.jsonl` : 'cw agent stop');
    const after = await terminal.sh(`${FETCH} && git ls-remote ${other.cloneUrl('acme/widgets')} && cw audit verify`);
    trial.check('Afterwards the login works and the log verifies', after.status === 0, after);
    const recent: { reason: string }[] = await world.cwJson('audit --since 1h --limit 1000');
    const isFound = recent.some(({ reason }) => reason === 'before');
    trial.check('`cw audit --since` finds the rows from before a jump', isFound, recent.length);
    trial.figures.push(`${3 * rounds} jumps back of up to three years, then 55 years back, and 12 and 25 ahead.`);
  });
