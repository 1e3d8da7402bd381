import type { Launcher } from '../../src/demo/launcher/launcher';
import type { World } from '../../test/rig/world';
import { codeOf, FETCH, onStage, terminalBehind, wasReleased, WRITE } from '../stage';
import type { Scenario, Trial } from '../trial';

const PAGE_BYTES = 4096;

/** Commands that write, on a disk that may refuse them. What they acknowledge is checked once it is well again. */
class Writer {
  private readonly saved: string[] = [];
  private readonly released: string[] = [];
  private made = 0;
  refused = 0;

  constructor(
    private readonly trial: Trial,
    private readonly world: World,
    private readonly terminal: Launcher,
    private readonly causes = ['CW_STORAGE'],
  ) {}

  async write(valueBytes: number): Promise<void> {
    const { trial, terminal } = this;
    const name = `SECRET_${this.made++}`;
    const input = trial.sabotage && this.made === 2 ? '' : name.padEnd(valueBytes, '.');
    const save = await terminal.sh(['cw', 'save', name], { input });
    // A row of more than a page cannot hide in the end of the last one.
    const run = await terminal.sh(WRITE + ` -l ${'x'.repeat(900)}`.repeat(5), { env: { CW_REASON: name } });
    if (save.status === 0) this.saved.push(input);
    if (wasReleased(run)) this.released.push(name);
    for (const outcome of [save, run].filter(({ status }) => status !== 0)) {
      this.refused++;
      const isClear = this.causes.includes(codeOf(outcome) ?? '');
      trial.check('A command that cannot write is refused with a code', isClear, outcome);
    }
    const local = await terminal.sh(trial.sabotage ? 'false' : 'git config user.name');
    trial.check('Local commands go on', local.status === 0, local);
  }

  async checkAll(): Promise<void> {
    const { trial, terminal, world } = this;
    if (this.refused === 0) throw new Error('the disk refused nothing');
    await terminal.ok('cw agent stop');
    await terminal.ok(['cw', 'policy', 'set', world.terminal.key, '*', 'full']);
    if (trial.sabotage) await terminal.ok(`cw delete SECRET_0 && cw agent stop && rm ${world.paths.audit}/*.jsonl`);
    for (const value of this.saved) {
      const read = await terminal.sh(['cw', 'read', value.replace(/\.*$/, '')]);
      trial.check('Every acknowledged secret survives', read.stdout.trim() === value, read.stderr);
    }
    const rows: { reason: string }[] = await world.cwJson('audit --limit 10000', { from: terminal });
    for (const name of this.released) {
      const isLogged = rows.some(({ reason }) => reason === name);
      trial.check('A release has its audit row', isLogged, name);
    }
    const after = await terminal.sh(`${FETCH} && cw audit verify`);
    trial.check('Afterwards the login works and the log verifies', after.status === 0, after);
  }
}

/** The disk runs out at another step each time: in the row, the vault, its copy or the head. */
export const disk: Scenario = (trial) =>
  onStage({}, async (world) => {
    const [dice, { root }] = [trial.dice('disk'), world.paths];
    await world.terminal.ok(`cw agent stop && cp -a ${root} ~/copy`);
    const smallDisk = ['bwrap', '--unshare-user', '--dev-bind', '/', '/', '--size', `${64 << 20}`, '--tmpfs', root];
    const terminal = terminalBehind(world, smallDisk);
    await terminal.ok(`cp -a ~/copy/. ${root}`);
    // On a full disk an agent may fail to start, and cannot write down why.
    const writer = new Writer(trial, world, terminal, ['CW_STORAGE', 'CW_NO_AGENT']);
    await writer.write(100);
    const rounds = trial.size(30, 2);
    for (let round = 0; round < rounds; round++) {
      const room = round === 0 ? 0 : dice.below(2 ** dice.below(7)) * PAGE_BYTES;
      await terminal.ok(`! cat /dev/zero >> ${root}/filler && truncate -s -${room} ${root}/filler`);
      if (dice.below(4) === 0) await terminal.ok('cw agent stop');
      await writer.write(dice.below(2 * PAGE_BYTES));
    }
    await terminal.ok(`rm ${root}/filler`);
    await writer.checkAll();
    trial.figures.push(`${rounds} rounds with up to 256 KB free; ${writer.refused} commands were refused.`);
  });

export const readOnly: Scenario = (trial) =>
  onStage({}, async (world) => {
    const { terminal } = world;
    const writer = new Writer(trial, world, terminal);
    await writer.write(100);
    // Connecting takes the right to write to the socket, which a read-only mount would leave too.
    await terminal.ok('find ~ ! -type s ! -type l -exec chmod a-w {} +');
    await writer.write(100);
    await terminal.ok(`kill -KILL ${(await world.cwJson('agent status')).pid}`);
    await writer.write(100);
    await terminal.ok('chmod -R u+w ~');
    await writer.checkAll();
    trial.figures.push(`With an agent and without one; ${writer.refused} commands were refused.`);
  });
