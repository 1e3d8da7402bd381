import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { commandLine } from '../../src/diagnostics/printable';
import { checkout } from '../../test/rig/tools';
import type { World } from '../../test/rig/world';
import { type Command, Machine, PR_LIST, REV_PARSE } from '../machine';
import type { Row, Section, Table } from '../report';
import { median, minus, spread } from '../statistics';
import { EMPTY_NODE, race, SILENT, type Variant } from '../timer';

/** Turns a command into one that runs through the peer, with the variable SECRET set. */
export type Wrap = (argv: string[]) => string[];

interface Peer {
  label: string;
  fetch: ['conda' | 'npm', ...string[]];
  setUp(world: World, program: string, dir: string): Promise<Wrap>;
}

export const SECRET = 'made-up-value';
const GOAL = 0.1;

export const PEERS: Record<string, Peer> = {
  mise: {
    label: "mise's shim",
    fetch: ['conda', 'mise'],
    async setUp(world, mise, dir) {
      const bin = world.mkdir(join(dir, 'bin'));
      for (const tool of [world.real.gh, world.real.git, '/usr/bin/printenv']) {
        symlinkSync(tool, join(bin, basename(tool)));
      }
      // A linked folder stands for an installed tool: mise makes a shim for each program in it.
      world.env.MISE_OFFLINE = '1';
      world.write('.config/mise/config.toml', `[tools]\nnode = "20.0.0"\n[env]\nSECRET = "${SECRET}"\n`);
      await world.terminal.ok([mise, 'link', 'node@20.0.0', dir]);
      await world.terminal.ok([mise, 'reshim']);
      return ([program = '', ...args]) => [world.path('.local/share/mise/shims', basename(program)), ...args];
    },
  },
  sops: {
    label: '`sops exec-env`',
    fetch: ['conda', 'go-sops', 'age'],
    async setUp(world, sops, dir) {
      const keygen = join(sops, '../age-keygen');
      const key = join(world.mkdir('.config/sops/age'), 'keys.txt');
      await world.terminal.ok([keygen, '-o', key]);
      const recipient = await world.terminal.ok([keygen, '-y', key]);
      const file = world.write(join(dir, 'secrets.env'), `SECRET=${SECRET}\n`);
      await world.terminal.ok([sops, 'encrypt', '--in-place', '--age', recipient, file]);
      return (argv) => [sops, 'exec-env', file, commandLine(argv)];
    },
  },
  direnv: {
    label: '`direnv exec`',
    fetch: ['conda', 'direnv'],
    async setUp(world, direnv, dir) {
      world.write('.config/direnv/direnv.toml', '[global]\nlog_filter = "^$"\n');
      world.write(join(dir, '.envrc'), `export SECRET=${SECRET}\n`);
      await world.terminal.ok([direnv, 'allow', dir]);
      return (argv) => [direnv, 'exec', dir, ...argv];
    },
  },
  dotenvx: {
    label: '`dotenvx run`',
    fetch: ['npm', '@dotenvx/dotenvx'],
    async setUp(world, dotenvx, dir) {
      const file = world.write(join(dir, '.env'), `SECRET=${SECRET}\n`);
      await world.terminal.ok([dotenvx, 'encrypt'], { cwd: dir });
      return (argv) => [dotenvx, 'run', '--quiet', '-f', file, '--', ...argv];
    },
  },
};

/** Undefined when it does not install. The label has its version. */
export async function installPeer(
  world: World,
  name: string,
  { label, fetch, setUp }: Peer,
): Promise<{ label: string; wrap: Wrap } | undefined> {
  const fetcher = [join(checkout, 'bench/fetch-peer.mjs'), name, ...fetch];
  if (spawnSync(process.execPath, fetcher, { stdio: ['ignore', 2, 2] }).status !== 0) return undefined;
  const program = join(checkout, '.cache/tools', name, 'bin', name);
  const wrap = await setUp(world, program, world.mkdir(name));
  const given = await world.terminal.ok(wrap(['/usr/bin/printenv', 'SECRET']));
  if (given !== SECRET) throw new Error(`${label} gave its command ${given}, not the secret`);
  const version = /\d+(\.\d+)+/.exec(await world.terminal.ok([program, '--version']))?.[0];
  return { label: `${label} ${version}`, wrap };
}

async function compare(machine: Machine, command: Command, wraps: Map<string, Wrap>, rounds: number): Promise<Row[]> {
  const { env: _, ...bare } = machine.bare(command);
  const tools: Record<string, Variant> = { CmdWarden: machine.gated(command) };
  for (const [label, wrap] of wraps) tools[label] = { ...bare, argv: wrap(bare.argv) };
  const times = await race<string>(machine.world, { ...tools, bare, node: EMPTY_NODE }, { rounds });
  const added = (label: string): number[] => minus(times[label]!, times.bare!);
  const fastest = Math.min(...[...wraps.keys()].map((label) => median(added(label))));
  return Object.keys(tools).map((label) => {
    const share = median(added(label)) / fastest;
    return {
      cells: {
        Through: label,
        'Added, ms': spread(added(label)),
        'Node starts': (median(added(label)) / median(times.node!)).toFixed(2),
        'Of the fastest peer': wraps.size > 0 ? share.toFixed(2) : 'no peer',
      },
      goal: label === 'CmdWarden' && wraps.size > 0 ? { text: `≤ ${GOAL}`, met: share <= GOAL } : undefined,
      samples: { through: times[label]!, bare: times.bare!, node: times.node! },
    };
  });
}

export const peers: Section = ({ quick }) =>
  Machine.with({ instantGh: true }, async (machine) => {
    const { world } = machine;
    const rounds = quick ? 3 : 20;
    const wraps = new Map<string, Wrap>();
    const missing: Row[] = [];
    for (const [name, peer] of Object.entries(PEERS)) {
      const installed = await installPeer(world, name, peer);
      if (installed) wraps.set(installed.label, installed.wrap);
      else missing.push({ cells: { Through: peer.label, 'Added, ms': '**missing: it did not install**' } });
    }
    const table = async (what: string, brief: string, command: Command): Promise<Table> => ({
      brief: {
        each: `Added to ${brief}: {Added, ms} ms`,
        figure: '{Of the fastest peer} of the fastest peer',
        together: brief,
      },
      caption: `${what}, over ${rounds} rounds:`,
      rows: [...(await compare(machine, command, wraps, rounds)), ...missing],
    });
    return [
      await table('A `local` command, `git rev-parse HEAD`', 'a `local` command', REV_PARSE),
      await table('An audited `read`, `gh pr list` with an instant gh', 'a `read`', { ...PR_LIST, output: SILENT }),
    ];
  });
