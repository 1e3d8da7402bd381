import { createHash, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { commandLine } from '../../src/diagnostics/printable';
import type { World } from '../../test/rig/world';
import { Machine } from '../machine';
import type { Row, Section, Table } from '../report';
import { median, spread } from '../statistics';
import { request, several } from '../stock';
import { race, SILENT, type Variant } from '../timer';
import { installPeer, PEERS, SECRET, type Wrap } from './peers';

const GOALS = { share: 0.2, megabytesASecond: 500, megabytes: 20, largeVault: 1.1 };
const MASKED_SECRETS = 100;
const LARGE_VAULT = 10_000;
const TRUE = '/usr/bin/true';

const nameOf = (index: number): string => `SECRET_${index}`;
const valueOf = (index: number): string => `sk-${createHash('sha256').update(`${index}`).digest('base64url')}`;
const cwOf = (world: World): string => join(world.paths.bin, 'cw');

/** In one request, as `cw env import` saves them. */
function fill(world: World, count: number, paths = world.paths): Promise<void> {
  const secrets = several(count, (index) => ({ name: nameOf(index), value: valueOf(index) }));
  return request(world, 'secrets.save', [{ secrets, force: true }], paths);
}

async function start(world: World, rounds: number): Promise<Table> {
  await world.terminal.ok('cw save SECRET', { input: SECRET });
  const inject = (cw: string): Variant => ({ argv: [cw, 'inject', '+SECRET', '--', TRUE], output: SILENT });
  const ours = {
    '`cw inject`': inject(cwOf(world)),
    "The same through npm's `cw`": inject(join(world.packageDir, 'bin/cw.cjs')),
  };
  const peers: Record<string, Variant> = {};
  const missing: Row[] = [];
  for (const [name, peer] of Object.entries({ sops: PEERS.sops!, dotenvx: PEERS.dotenvx!, varlock: VARLOCK })) {
    const installed = await installPeer(world, name, peer);
    if (installed) peers[installed.label] = { argv: installed.wrap([TRUE]), output: SILENT };
    else missing.push({ cells: { Through: peer.label, ms: '**missing: it did not install**' } });
  }
  const times = await race<string>(world, { ...ours, ...peers }, { rounds });
  const fastest = Math.min(...Object.keys(peers).map((label) => median(times[label]!)));
  const rows = Object.entries(times).map(([label, samples], index): Row => {
    const share = median(samples) / fastest;
    const goal =
      index === 0 && fastest < Infinity ? { text: `≤ ${GOALS.share}`, met: share <= GOALS.share } : undefined;
    return {
      cells: { Through: label, ms: spread(samples), 'Of the fastest peer': share.toFixed(2) },
      goal,
      samples: { samples },
    };
  });
  return {
    brief: { each: '{Through}, {ms} ms', figure: '{Of the fastest peer} of the fastest peer', together: '`cw inject`' },
    caption: `Running \`true\` with one secret, over ${rounds} rounds:`,
    rows: [...rows, ...missing],
  };
}

const VARLOCK: (typeof PEERS)[string] = {
  label: '`varlock run`',
  // For Node 20, npm would pick an early preview.
  fetch: ['npm', 'varlock@1.20.0'],
  setUp(world, varlock, dir) {
    world.env.VARLOCK_TELEMETRY_DISABLED = 'true';
    const file = world.write(join(dir, '.env.schema'), `# @sensitive=false\nSECRET=${SECRET}\n`);
    return Promise.resolve<Wrap>((argv) => [varlock, 'run', '--path', file, '--', ...argv]);
  },
};

/** About a megabyte of each kind. The log holds a secret on every hundredth line. */
const OUTPUTS: Record<string, () => Buffer | string> = {
  'A log': () =>
    Array.from({ length: 10_000 }, (_, line) => {
      const token = line % 100 === 0 ? valueOf(line / 100) : randomBytes(16).toString('hex');
      return `2027-01-01T10:00:00.${line}Z INFO GET https://example.com/tasks/${line} 200 request=${token}\n`;
    }).join(''),
  base64: () => randomBytes(750_000).toString('base64').replace(/.{76}/g, '$&\n'),
  'Random bytes': () => randomBytes(1_000_000),
};

async function masking(world: World, megabytes: number, rounds: number): Promise<Table> {
  const inject = [
    cwOf(world),
    'inject',
    ...Array.from({ length: MASKED_SECRETS }, (_, index) => `+${nameOf(index)}`),
    '--',
  ];
  const rows: Row[] = [];
  for (const [kind, make] of Object.entries(OUTPUTS)) {
    const sample = Buffer.from(make());
    const file = world.write(join(world.env.TMPDIR!, 'output'), sample);
    const masks = Number(
      await world.terminal.ok(`${commandLine([...inject, 'cat', file])} | grep -ac CmdWarden: || true`),
    );
    if (masks !== (kind === 'A log' ? MASKED_SECRETS : 0)) throw new Error(`${kind} came with ${masks} masks`);
    // The runner and its masking process are the parent and the sibling of this shell.
    const peaks = `for pid in $PPID $(pgrep -P $PPID); do [ $pid = $$ ] || grep VmHWM /proc/$pid/status; done > ${file}.peak`;
    const script = `cat ${Array.from({ length: megabytes }, () => 'output').join(' ')}; ${peaks}`;
    const argv = ['sh', '-c', `cd $TMPDIR; exec ${commandLine([...inject, 'sh', '-c', script])} > /dev/null`];
    const { times } = await race(world, { times: { argv, output: SILENT } }, { rounds, warmUps: 1 });
    const speeds = times.map((ms) => (sample.length * megabytes) / 1000 / ms);
    const kibibytes = world.read(`${file}.peak`).match(/\d+/g) ?? [];
    if (kibibytes.length !== 2) throw new Error(`found ${kibibytes.length} processes of the runner`);
    const peak = kibibytes.reduce((sum, size) => sum + Number(size) * 1024, 0) / 1e6;
    const met = median(speeds) >= GOALS.megabytesASecond && peak < GOALS.megabytes;
    rows.push({
      cells: { Output: kind, 'MB/s': spread(speeds), 'Peak RSS, MB': peak.toFixed(1) },
      goal: { text: `≥ ${GOALS.megabytesASecond} MB/s, < ${GOALS.megabytes} MB`, met },
      samples: { times },
    });
  }
  return {
    brief: {
      each: 'Masking: {Output}',
      figure: '{MB/s} MB/s, {Peak RSS, MB} MB',
      together: 'Masking output for 100 secrets',
    },
    caption: `Masking about ${megabytes} MB for ${MASKED_SECRETS} secrets, over ${rounds} rounds:`,
    rows,
  };
}

async function vaultSize(world: World, rounds: number): Promise<Table> {
  const variants: Record<string, Variant> = {};
  for (const count of [10, LARGE_VAULT]) {
    const paths = await world.newHome(`home-${count}`);
    await world.terminal.ok('cw unlock --stdin && cw harden git --keep-login', {
      input: 'passphrase',
      env: { CW_HOME: paths.root, PATH: barePath(world) },
    });
    await fill(world, count, paths);
    variants[count] = { argv: [join(paths.bin, 'cw'), 'inject', `+${nameOf(7)}`, '--', TRUE], output: SILENT };
  }
  const times = await race(world, variants, { rounds });
  const rows = Object.entries(times).map(([count, samples]): Row => {
    const ratio = median(samples.map((ms, round) => ms / times[10]![round]!));
    const goal = count === '10' ? undefined : { text: `≤ ${GOALS.largeVault}`, met: ratio <= GOALS.largeVault };
    return { cells: { Secrets: count, ms: spread(samples), 'Of ten': ratio.toFixed(2) }, goal, samples: { samples } };
  });
  return {
    brief: {
      each: '`cw inject` among {Secrets} secrets',
      figure: '{Of ten} of its time among 10',
      together: '`cw inject`',
    },
    caption: `Releasing one secret with \`cw inject\`, over ${rounds} rounds:`,
    rows,
  };
}

const barePath = (world: World): string => world.env.PATH!.replace(`${world.paths.bin}:`, '');

export const secrets: Section = ({ quick }) =>
  Machine.with({}, async ({ world }) => {
    const tables = [await start(world, quick ? 3 : 20)];
    await fill(world, MASKED_SECRETS);
    return [
      ...tables,
      await masking(world, quick ? 200 : 2000, quick ? 2 : 3),
      await vaultSize(world, quick ? 30 : 200),
    ];
  });
