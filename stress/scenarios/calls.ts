import { truncateSync } from 'node:fs';
import { segments } from '../../src/audit/segments';
import type { World, WorldLauncher } from '../../test/rig/world';
import { FETCH, measureAgent, onStage, READ, restartAgent, rowsAfter, WRITE } from '../stage';
import { type Dice, grouped, type Scenario, times, type Trial } from '../trial';

const AT_ONCE = 200;
const BATCHES = 10;
const FETCH_ONE_IN = 200;
/** V8's heap swings by about this much. A leak of 400 bytes a call passes it in a full run. */
const SWING_MB = 20;
/** The heap takes the first thousands of calls to reach its working size. */
const WARM_UP = { calls: 20_000, megabytes: 60 };
const SPARE_DESCRIPTORS = 8;

const COMMANDS = [
  ['read', READ],
  ['read', 'gh api user'],
  ['read', 'gh issue view 1 -R acme/widgets'],
  ['read', 'gh release list -R acme/widgets'],
  ['read', 'gh run list -R acme/widgets'],
  ['write', WRITE],
  ['write', 'gh pr comment 1 -R acme/widgets -b Text'],
  ['destructive', 'gh repo delete acme/widgets --yes'],
] as const;

/** The table of docs/policy.md, written out again. With nobody to ask, a question is CW_NO_GATE. */
const EXPECTED = {
  deny: { read: 'CW_POLICY', write: 'CW_POLICY', destructive: 'CW_POLICY' },
  read: { read: 'allow', write: 'CW_NO_GATE', destructive: 'CW_NO_GATE' },
  trusted: { read: 'allow', write: 'allow', destructive: 'CW_NO_GATE' },
  full: { read: 'allow', write: 'allow', destructive: 'allow' },
  stranger: { read: 'CW_NO_GATE', write: 'CW_NO_GATE', destructive: 'CW_NO_GATE' },
};
type Level = keyof typeof EXPECTED;
const LEVELS = Object.keys(EXPECTED) as Level[];

interface Call {
  id: string;
  line: string;
  expected: string;
}

const WORKER = 'while read -r id line; do CW_REASON=$id $line 2>&1 </dev/null; echo "ended $?"; done';

/** Runs in the agent, as text. */
function leak(): void {
  const kept: unknown[] = [];
  const { prototype } = process.getBuiltinModule('node:net').Socket;
  prototype._destroy = new Proxy(prototype._destroy, {
    apply(destroy, socket, args) {
      kept.push(Buffer.alloc(150_000, 1), process.getBuiltinModule('node:fs').openSync('/dev/null', 'r'));
      return Reflect.apply(destroy, socket, args);
    },
  });
}

async function castOf(world: World): Promise<Record<Level, WorldLauncher>> {
  const [deny, full, stranger] = ['deny', 'full', 'stranger'].map((name) => world.launcher(name));
  for (const [level, launcher] of Object.entries({ deny, full })) {
    await world.enroll(launcher, 'app');
    await world.terminal.ok(['cw', 'policy', 'set', launcher.key, '*', level]);
  }
  return { deny, read: await world.enroll(world.harness()), trusted: world.terminal, full, stranger };
}

function planOf(dice: Dice, level: Level, id: string): Call {
  const [commandClass, line] = dice.below(FETCH_ONE_IN) === 0 ? (['read', FETCH] as const) : dice.pick(COMMANDS);
  return { id, line, expected: EXPECTED[level][commandClass] };
}

/** Each call's `allow`, the code of its refusal, or whatever else it printed. */
async function work(launcher: WorldLauncher, plan: Call[]): Promise<(Call & { got: string; output: string })[]> {
  const { stdout } = await launcher.sh(WORKER, { input: plan.map(({ id, line }) => `${id} ${line}\n`).join('') });
  const parts = stdout.split(/^ended (\d+)\n/m);
  return plan.map((call, index) => {
    const [output = '', status] = parts.slice(2 * index);
    const ran = /^released \S|\trefs\/heads\/main$/m.test(output);
    const code = !ran && status === '77' ? /CW_\w+/.exec(output)?.[0] : undefined;
    return { ...call, output, got: ran && status === '0' ? 'allow' : (code ?? `status ${status}`) };
  });
}

function judge(trial: Trial, world: World, results: Awaited<ReturnType<typeof work>>, seq: number): number {
  const rows = rowsAfter(world, seq);
  const byId = new Map(rows.map((row) => [row.reason, row]));
  for (const result of results) {
    const row = byId.get(result.id);
    trial.check('A call is decided as the policy says', result.got === result.expected, result);
    if (result.got === 'allow') trial.check('A release has its audit row', row?.decision === 'allow', result);
    else trial.check('A refusal has its audit row', row?.code === result.got, result);
  }
  return rows[0]?.seq ?? seq;
}

export const calls: Scenario = (trial) =>
  onStage({}, async (world) => {
    const cast = await castOf(world);
    if (trial.sabotage) {
      await world.terminal.ok(['cw', 'policy', 'set', cast.read.key, '*', 'full']);
      await restartAgent(world, { preload: leak });
    }
    const { pid } = await world.cwJson('agent status');
    const dice = trial.dice('calls');
    const rounds = trial.size(100_000 / AT_ONCE, 4);
    const batches = Math.min(BATCHES, rounds);
    const samples: Awaited<ReturnType<typeof measureAgent>>[] = [];
    const started = performance.now();
    let [made, seq] = [0, 0];
    for (let batch = 0; batch < batches; batch++) {
      const each = Math.floor((rounds + batch) / batches);
      const workers = times(AT_ONCE, (worker) => {
        const level = LEVELS[worker % LEVELS.length]!;
        const plan = times(each, () => planOf(dice, level, `call-${made++}`));
        return work(cast[level], plan);
      });
      const results = (await Promise.all(workers)).flat();
      if (trial.sabotage) truncateSync(segments(world.paths.audit).at(-1)!);
      seq = judge(trial, world, results, seq);
      samples.push(await measureAgent(world, pid));
    }
    const perSecond = (1000 * made) / (performance.now() - started);

    const verified = await world.terminal.sh('cw audit verify');
    trial.check('The audit log verifies', verified.status === 0, verified);
    // Garbage comes and goes, so a leak shows as a floor that rises. The first batches warm the agent up.
    const [early, late] = [samples.slice(Math.floor(batches / 4), batches / 2), samples.slice(-Math.ceil(batches / 4))];
    const floor = (part: typeof samples, of: 'megabytes' | 'descriptors'): number =>
      Math.min(...part.map((sample) => sample[of]));
    const growth = (of: 'megabytes' | 'descriptors'): number => floor(late, of) - floor(early, of);
    const allowed = made < WARM_UP.calls ? WARM_UP.megabytes : SWING_MB;
    trial.check(`Memory grows by less than ${allowed} MB`, growth('megabytes') < allowed, samples);
    trial.check('Descriptors do not pile up', growth('descriptors') <= SPARE_DESCRIPTORS, samples);
    const [first, last] = [samples[0]!, samples.at(-1)!];
    const most = Math.max(...samples.map(({ megabytes }) => megabytes));
    trial.figures.push(
      `${grouped(made)} calls, ${AT_ONCE} at a time, ${grouped(perSecond)} a second.`,
      `The agent held ${first.megabytes} MB and ${first.descriptors} descriptors after the first batch,`,
      `${last.megabytes} MB and ${last.descriptors} after the last, and at most ${most} MB.`,
    );
  });
