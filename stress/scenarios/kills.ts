import { rmSync, statSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { AuditLog } from '../../src/audit/log';
import { segments } from '../../src/audit/segments';
import type { AuditRow } from '../../src/audit/types';
import type { World } from '../../test/rig/world';
import { Killer, type Order, type Report } from '../inside/killer';
import { FETCH, onStage, rowsAfter, WRITE } from '../stage';
import { type Dice, grouped, type Scenario, sideBySide, times, type Trial } from '../trial';

const SEGMENT_BYTES = 8 * 1024 * 1024;
const HOSTS = '.config/gh/hosts.yml';
/** A command may end before its moment comes, and is then run again. */
const TRIES_PER_KILL = 10;
const SURVIVES = 'Every credential survives';
const ROWS_SURVIVE = 'Every acknowledged row survives';
const FINISHES = 'The next command finishes the job';

type Job = Pick<Order, 'argv' | 'input'>;

/** One world, in which commands are cut short until enough kills have landed. */
class Lane {
  readonly landed: Record<string, number> = {};
  private wanted = 0;
  /** How many changes and milliseconds each operation takes when it is left alone. */
  private readonly lengths = new Map<string, Report>();

  constructor(
    readonly trial: Trial,
    readonly world: World,
    readonly killer: Killer,
    readonly dice: Dice,
  ) {}

  async repeat(operations: string[], kills: number, round: (index: number) => Promise<void>): Promise<void> {
    this.wanted = kills;
    for (let index = 0; operations.some((name) => (this.landed[name] ?? 0) < kills); index++) {
      if (index > TRIES_PER_KILL * (kills + 1)) throw new Error(`too few kills landed in ${operations}`);
      await round(index);
    }
    if (this.trial.sabotage) rmSync(`${this.world.paths.audit}/head.json`);
    const verified = await this.killer.ask('audit.verify', {});
    this.trial.check('The audit log verifies', verified.result !== undefined, { operations, verified });
    for (const name of operations) this.trial.figures.push(`${grouped(this.landed[name]!)} in ${name}`);
  }

  /** Most of a command's time is Node starting, so four kills in five follow a change on disk. */
  async interrupt(operation: string, job: Job, victims: Order['victim'][] = ['agent', 'agent', 'command']) {
    const { dice } = this;
    const length = (this.landed[operation] ?? 0) < this.wanted ? this.lengths.get(operation) : undefined;
    const [victim, isTimed, share] = [dice.pick(victims), dice.below(5) === 0, dice.below(1000) / 1000];
    const moment =
      length && (isTimed ? { ms: share * length.ms } : { changes: 1 + Math.floor(share * length.changes) });
    const report = await this.killer.run({ ...job, folders: this.folders, victim, moment });
    if (report.killed) this.landed[operation] = (this.landed[operation] ?? 0) + 1;
    else this.lengths.set(operation, report);
    return { ...report, operation, victim, moment };
  }

  async finish(job: Job, after: unknown): Promise<void> {
    const { status, stderr } = await this.killer.run({ ...job, folders: [], victim: 'command' });
    this.trial.check(FINISHES, status === 0, { job, stderr, after });
  }

  async valueOf(name: string): Promise<string | undefined> {
    return (await this.killer.ask('secrets.read', { name })).result?.value;
  }

  private get folders(): string[] {
    const { home, paths } = this.world;
    return [home, dirname(this.world.path(HOSTS)), paths.root, paths.bin, paths.audit];
  }
}

async function save(lane: Lane, kills: number): Promise<void> {
  const { trial, dice, world } = lane;
  const held = new Map<string, string | undefined>();
  let seq = 0;
  await lane.repeat(['save'], kills, async (round) => {
    const [name, value] = [`SECRET_${dice.below(5)}`, `value-of-round-${round}`];
    const report = await lane.interrupt('save', { argv: ['cw', 'save', name, '--force'], input: value });
    if (trial.sabotage) await lane.killer.ask('secrets.delete', { name });
    // A save that was not acknowledged may or may not have happened, and with the CLI gone it may yet.
    const found = await lane.valueOf(name);
    if (report.status === 0 || found === value) held.set(name, value);
    for (const [each, expected] of held) {
      const now = await lane.valueOf(each);
      if (each === name && now === value) held.set(name, value);
      else trial.check(SURVIVES, now === expected, { each, expected, now, report });
    }
    const rows = rowsAfter(world, seq);
    const isLogged = rows.some(({ args }) => args[0] === 'save');
    if (found === value) trial.check(ROWS_SURVIVE, isLogged, report);
    seq = rows[0]?.seq ?? seq;
  });
}

async function importing(lane: Lane, kills: number): Promise<void> {
  const { trial, world } = lane;
  await lane.repeat(['import'], kills, async (round) => {
    const values = times(3, (index) => [`KEY${index}_TOKEN`, `value-${index}-of-round-${round}`] as const);
    const plain = `# round ${round}\n${values.map(([key, value]) => `${key}=${value}\n`).join('')}`;
    const path = world.write('.env', plain, 0o600);
    const report = await lane.interrupt('import', { argv: ['cw', 'env', 'import', '--all', path] });
    const text = world.read(path);
    for (const [key, value] of values) {
      const written = new RegExp(`^${key}=(.*)$`, 'm').exec(text)?.[1];
      const found = written?.startsWith('cw://') ? await lane.valueOf(written.slice('cw://'.length)) : written;
      trial.check(SURVIVES, found === value, { text, found, report });
    }
    const again = await lane.killer.ask('env.import', { path, keys: values.map(([key]) => key) });
    const undone = await lane.killer.ask('env.undo', {});
    if (trial.sabotage) world.write(path, '');
    const left = (await lane.killer.ask('secrets.list', {})).result;
    trial.check(FINISHES, world.read(path) === plain && left?.length === 0, { again, undone, left, report });
  });
}

async function hardening(lane: Lane, kills: number): Promise<void> {
  const { trial, world, dice } = lane;
  const [harden, unharden] = ['harden', 'unharden'].map((verb) => ({ argv: ['cw', verb, 'gh', 'git'] })) as [Job, Job];
  const home = () => world.snapshot(['.cmdwarden', '.local', '.cache']);
  world.write('.bashrc', 'alias ll="ls -l"\n');
  const before = home();
  await lane.repeat(['harden', 'unharden'], kills, async () => {
    const first = await lane.interrupt('harden', harden);
    // Half the time, the person gives up on a harden that was cut short.
    if (dice.below(2) === 0 || !first.killed) {
      if (first.killed) await lane.finish(harden, first);
      const fetched = await world.terminal.sh(FETCH);
      trial.check(SURVIVES, fetched.status === 0, { fetched, first });
    }
    const second = await lane.interrupt('unharden', unharden);
    if (second.killed) await lane.finish(unharden, second);
    trial.check(SURVIVES, world.read(HOSTS).includes(world.github.token), { first, second });
    if (trial.sabotage) world.write('.bashrc', '');
    const after = home();
    const changed = Object.keys({ ...before, ...after }).filter(
      (path) => !isDeepStrictEqual(before[path], after[path]),
    );
    const moments = [first, second].map(({ victim, moment, killed }) => ({ victim, moment, killed }));
    trial.check('Unharden leaves the home as it was', changed.length === 0, { changed, moments });
  });
}

/** With the product's own writer, which takes one long row for the thousands that would fill the segment. */
function fillSegment(world: World, room: number): number {
  const [{ seq, launcher, kind, chain, tool, args, decision, by, cwd }] = rowsAfter(world, 0, 1) as [AuditRow];
  const entry = { launcher, kind, chain, tool, args, decision, by, cwd };
  const { size } = statSync(segments(world.paths.audit).at(-1)!);
  const why = ' '.repeat(Math.max(0, SEGMENT_BYTES - size - room));
  new AuditLog(world.paths.audit).append({ ...entry, class: 'read', reason: null, why });
  world.own(world.paths.audit);
  return seq + 1;
}

async function rotation(lane: Lane, kills: number): Promise<void> {
  const { trial, world, dice } = lane;
  const burst = `for n in 1 2 3 4 5 6; do CW_REASON=$0-$n ${WRITE} >/dev/null && echo $0-$n; done`;
  await lane.repeat(['audit rotation'], kills, async (round) => {
    await world.terminal.ok('cw agent stop');
    const seq = fillSegment(world, 1000 + dice.below(1500));
    const report = await lane.interrupt('audit rotation', { argv: ['sh', '-c', burst, `round-${round}`] }, ['agent']);
    await lane.killer.ask('status', {});
    if (trial.sabotage) truncateSync(segments(world.paths.audit).at(-1)!);
    const logged = rowsAfter(world, seq).map(({ reason }) => reason);
    for (const id of report.stdout.split('\n').filter(Boolean))
      trial.check(ROWS_SURVIVE, logged.includes(id), { id, logged, report });
  });
}

export const kills: Scenario = async (trial) => {
  const lanes = [
    [save, 350],
    [importing, 300],
    [hardening, 100],
    [rotation, 150],
  ] as const;
  await sideBySide(
    lanes.map(([play, full]) =>
      onStage({ hardened: play === rotation, realGh: play === hardening }, async (world) => {
        await play(new Lane(trial, world, await Killer.start(world), trial.dice(play.name)), trial.size(full));
      }),
    ),
  );
  const byOperation = trial.figures.splice(0).join(', ');
  trial.figures.push(`Kills that landed while the command ran: ${byOperation}.`);
};
