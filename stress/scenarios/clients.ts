import { statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { segmentPath, segments } from '../../src/audit/segments';
import { programText } from '../../src/demo/launcher/program';
import type { Card } from '../../src/gate/types';
import type { World } from '../../test/rig/world';
import { misbehave, type Nuisance } from '../inside/nuisance';
import { measureAgent, onStage, READ, restartAgent, wasReleased } from '../stage';
import { grouped, type Scenario, type Trial } from '../trial';

const HEAP_MB = 256;
const PEAK_MB = 400;
const MAX_CARDS = 50;
/** A small run is part of the tests, which share the machine, so there it only bounds a hang. */
const HELD_UP_SECONDS = { full: 5, small: 60 };
const MAX_LOG_BYTES_PER_REQUEST = 256 * 1024;
const MB = 1_000_000;

type Text = Nuisance['texts'][number];
const run = (args: Text, { cwd = ['/'] as Text, env = ['"A":"a"'] as Text } = {}): Text =>
  [
    ['{"method":"run","params":{"tool":"gh","args":['],
    args,
    [']},"cwd":"'],
    cwd,
    ['","env":{"HOME":"/nonexistent",'],
    env,
    ['}}\n'],
  ].flat() as Text;
/** Each differs, since one process that repeats its command looks like a shim that starts itself. */
const LIST = '"pr","list","-R","acme/widgets","-S","#"';
const create = (title: string): string => `"issue","create","-R","acme/widgets","-t","${title}"`;

/** Frames that are almost right, and bytes that are not. */
function garbage(trial: Trial, numRuns: number): Text[] {
  const methods = [
    'run',
    'credential',
    'helper',
    'explain',
    'audit',
    'answer',
    'hook.run',
    'secrets.read',
    '__proto__',
  ];
  const fields = ['tool', 'args', 'action', 'input', 'commands', 'limit', 'since', 'id', 'answer', 'name'];
  const word = fc.oneof(
    fc.constantFrom('gh', 'git', 'get', 'push', '', '\0', '__proto__'),
    fc.string({ unit: 'binary' }),
  );
  const params = fc.oneof(
    fc.dictionary(fc.constantFrom(...fields), fc.oneof(word, fc.array(word), fc.jsonValue()), { maxKeys: 3 }),
    fc.record({ tool: word, args: fc.array(word) }, { noNullPrototype: true }),
    fc.record({ action: word, input: word }),
  );
  const env = fc.dictionary(fc.constantFrom('HOME', 'PATH', 'TMUX', 'GH_HOST', 'CW_REASON', '=', ''), word);
  const frame = fc
    .record({ method: fc.constantFrom(...methods), params, cwd: word, env })
    .map((each) => JSON.stringify(each));
  const cut = fc
    .tuple(frame, fc.nat(100), word)
    .map(([text, at, noise]) => text.slice(0, at) + noise + text.slice(at + 1));
  return fc
    .sample(fc.oneof(frame, frame, cut, word), { seed: trial.settings.seed, numRuns })
    .map((text) => [`${text}\n`]);
}

/** With the answers that each may get. A client that is cut off while it writes sees no answer. */
function nuisances(trial: Trial): Record<string, Nuisance & { answers: RegExp }> {
  const [many, large] = [trial.size(5000, 600), trial.size(100, 4)];
  const [refused, asked] = [/^(CW_LIMIT|hung up)$/, /^(notice|CW_LIMIT|hung up)$/];
  const strange = trial.size(5000, 200);
  return {
    flood: { count: many, atOnce: 500, texts: [run([LIST])], answers: /^result$/ },
    garbage: {
      count: strange,
      atOnce: 20,
      texts: garbage(trial, strange),
      answers: /^(result|notice|CW_(?!INTERNAL)\w+)$/,
    },
    silence: {
      count: trial.size(2000, 600),
      holds: true,
      texts: [[''], ['{"met']],
      answers: /^(stalled|CW_LIMIT|hung up)$/,
    },
    'half messages': { count: large, holds: true, texts: [[['x', 7 * MB]]], answers: /^(stalled|CW_LIMIT|hung up)$/ },
    'long messages': { count: large, atOnce: 4, texts: [[['x', 9 * MB], '\n']], answers: refused },
    nesting: {
      count: large,
      atOnce: 4,
      texts: [
        [['[', 4 * MB], [']', 4 * MB], '\n'],
        ['[', ['{},', 2.5 * MB], '0]\n'],
      ],
      answers: refused,
    },
    arguments: { count: large, atOnce: 4, texts: [run([LIST, [',""', 2.5 * MB]])], answers: refused },
    'most arguments': { count: large, atOnce: 2, texts: [run([LIST, [',""', 240_000]])], answers: /^(result|notice)$/ },
    'long fields': {
      count: large,
      atOnce: 4,
      texts: [
        run([LIST], { cwd: [['/x', 3 * MB]] }),
        run(['"', ['x', 6 * MB], '"']),
        run(['"pr","list","-R","a#/', ['x', 6 * MB], '"']),
      ],
      answers: /^(result|notice|CW_LIMIT|hung up)$/,
    },
    cards: { count: many, atOnce: 200, holds: true, texts: [run([create('#')])], answers: asked },
    'one card': { count: many, atOnce: 200, holds: true, texts: [run([create('same')])], answers: asked },
    'heavy cards': {
      count: large,
      atOnce: 2,
      holds: true,
      texts: [run([create('#')], { env: ['"A":"', ['x', 7 * MB], '"'] })],
      answers: asked,
    },
  };
}

const logBytes = (world: World): number =>
  segments(world.paths.audit).reduce((sum, path) => sum + statSync(path).size, 0);

/** Runs in the agent, as text. */
function hog(): void {
  Object.assign(globalThis, { kept: Buffer.alloc(400e6, 1) });
}

/** Gets round each bound: with a second launcher's cards, a long file in the log, and a bystander who is denied. */
async function spoil(world: World, script: string, plan: string): Promise<void> {
  await world.launcher('other').start(['node', script, world.paths.socket, plan], { input: null }).waitForStdout('\n');
  world.write(segmentPath(world.paths.audit, 0), '');
  truncateSync(segmentPath(world.paths.audit, 0), 2 ** 32);
  await world.terminal.ok(['cw', 'policy', 'set', world.terminal.key, 'gh', 'deny']);
}

export const clients: Scenario = (trial) =>
  onStage({}, async (world) => {
    const { terminal } = world;
    const script = world.write(join(world.root, 'tmp/nuisance.js'), programText(misbehave));
    const harness = await world.enroll(world.harness());
    await restartAgent(world, { flags: `--max-old-space-size=${HEAP_MB}`, ...(trial.sabotage && { preload: hog }) });
    const { pid } = await world.cwJson('agent status');
    const before = await measureAgent(world, pid);
    await world.watchGate();
    const patience = trial.settings.scale < 0.1 ? HELD_UP_SECONDS.small : HELD_UP_SECONDS.full;
    let [slowest, sent] = [0, 0];

    const all = Object.entries(nuisances(trial));
    for (const [name, { answers, ...nuisance }] of trial.sabotage ? all.filter(([name]) => name === 'cards') : all) {
      const plan = world.write(join(world.root, 'tmp/nuisance.json'), JSON.stringify(nuisance));
      const logBefore = logBytes(world);
      const client = harness.start(['node', script, world.paths.socket, plan], { input: null });
      if (trial.sabotage) await spoil(world, script, plan);
      for (let isOver = false; !isOver;) {
        isOver = client.stdout.endsWith('\n') || client.outcome !== undefined;
        const started = performance.now();
        const outcome = await terminal.sh(READ);
        const ms = performance.now() - started;
        slowest = Math.max(slowest, ms);
        trial.check(`Others are served within ${patience} seconds`, wasReleased(outcome) && ms < 1000 * patience, {
          name,
          ms,
          outcome,
        });
        await sleep(50);
      }
      const got: Record<string, number> = JSON.parse(client.stdout);
      const isExpected = Object.keys(got).every((answer) => (trial.sabotage ? /^result$/ : answers).test(answer));
      trial.check('A bad client gets the documented answer', isExpected, { name, got });
      const cards: Card[] = await world.cwJson('requests');
      trial.check(`The person has at most ${MAX_CARDS} cards`, cards.length <= MAX_CARDS, {
        name,
        cards: cards.length,
      });
      const { peak } = await measureAgent(world, pid);
      trial.check(`The agent stays under ${PEAK_MB} MB`, peak < PEAK_MB, { name, peak });
      client.endInput();
      await client.done;
      const logged = logBytes(world) - logBefore;
      trial.check(
        'A request takes less than 256 KB of the audit log',
        logged < nuisance.count * MAX_LOG_BYTES_PER_REQUEST,
        { name, logged },
      );
      sent += nuisance.count;
    }
    const after = await measureAgent(world, pid);
    trial.figures.push(
      `${grouped(sent)} bad connections against a heap of ${HEAP_MB} MB. The agent peaked at ${after.peak} MB, and went from`,
      `${before.descriptors} to ${after.descriptors} descriptors. A bystander's slowest call took ${grouped(slowest)} ms.`,
    );
  });
