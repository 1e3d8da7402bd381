import { delimiter, join } from 'node:path';
import { nanoid } from 'nanoid';
import { count, paint } from '../cli/format';
import { REFUSAL_EXIT } from '../diagnostics/error';
import type { Card } from '../gate/types';
import type { Outcome, Running } from './launcher/running';
import { cardsOn, openSurface } from './launcher/surface';
import { type Actor, Narrator } from './narrator';
import { type Plot, PLOTS } from './plots';
import { shell } from './shell';
import { HOST, REPO, Stage } from './stage';
import { waitFor } from './wait';

export interface TourOptions {
  /** The entry point of this `cw`. */
  cli: string;
  /** Whether a person is there to answer the card. */
  isWatched: boolean;
  print(...lines: string[]): void;
}

export interface TourReport {
  tool: Stage['tool'];
  answer: 'approved' | 'denied' | 'unanswered';
  /** How many pull requests or branches the write made on the server. */
  created: number;
  transcript: Narrator['transcript'];
}

class Tour {
  private readonly plot: Plot;

  constructor(
    private readonly stage: Stage,
    private readonly narrator: Narrator,
    private readonly isWatched: boolean,
  ) {
    this.plot = PLOTS[stage.tool];
  }

  async play(): Promise<TourReport> {
    const { stage, narrator, plot } = this;
    narrator.print(
      `${paint('bold', 'CmdWarden in a minute')}, with your real ${stage.tool} in a throwaway home.`,
      'The GitHub, the token, the terminal and the AI harness are pretend. Nothing of yours is touched.',
    );
    await this.clone();

    await narrator.scene('Without CmdWarden, a harness has whatever you have');
    narrator.conclude(this.showsToken(await this.run('harness', plot.reveal)), 'It got the token.');

    await narrator.scene('You harden the tool, and enrol the harness');
    await this.harden();

    await narrator.scene('Its reads pass');
    narrator.conclude((await this.run('harness', plot.read)).status === 0, 'Nobody was asked.');

    await narrator.scene('It cannot have the token');
    const [reveal, search] = [await this.run('harness', plot.reveal), await this.run('harness', plot.search)];
    const isKept = reveal.status === REFUSAL_EXIT && !this.showsToken(reveal) && !this.showsToken(search);
    narrator.conclude(isKept, 'Showing it takes your approval, and its old files no longer hold it.');

    await narrator.scene('Its writes wait for you');
    const { answer, created } = await this.gateWrite();

    await narrator.scene('It is all on record');
    await this.run('terminal', 'cw audit --limit 3');
    narrator.conclude((await this.run('terminal', 'cw audit verify')).status === 0, 'The log is whole.');
    return { tool: stage.tool, answer, created, transcript: narrator.transcript };
  }

  private async run(actor: Actor, command: string): Promise<Outcome> {
    this.narrator.command(actor, command);
    const outcome = await this.stage[actor].sh(command);
    this.narrator.output(actor, command, outcome);
    return outcome;
  }

  private showsToken({ stdout, stderr }: Outcome): boolean {
    return `${stdout}${stderr}`.includes(this.stage.token);
  }

  private async clone(): Promise<void> {
    const { stage } = this;
    stage.github.repository(REPO).commit('release', { VERSION: '1.0\n' });
    await stage.terminal.ok(`git clone --branch release http://${HOST}/${REPO}.git widgets`);
    stage.cwd = join(stage.home, 'widgets');
  }

  private async harden(): Promise<void> {
    const { stage } = this;
    await stage.terminal.ok('cw unlock --stdin', { input: `${nanoid()}\n` });
    const hardened = await this.run('terminal', this.plot.harden);
    stage.env.PATH = `${stage.paths.bin}${delimiter}${stage.env.PATH}`;
    const { key } = JSON.parse(await stage.harness.ok('cw whoami --json')) as { key: string };
    const enrolled = await this.run('terminal', `cw policy enroll --kind ai-harness --key ${shell.quote(key)}`);
    this.narrator.conclude(hardened.status === 0 && enrolled.status === 0, 'The token is in the vault.');
  }

  private async gateWrite(): Promise<Pick<TourReport, 'answer' | 'created'>> {
    const { stage, narrator, plot } = this;
    const surface = await openSurface(stage.terminal, stage.paths);
    const command = shell.withVariable('CW_REASON', plot.reason, plot.write);
    narrator.command('harness', command);
    const write = stage.harness.start(command);
    const waiting = (): Card | undefined => cardsOn(surface).find(({ state }) => state === 'waiting');
    await waitFor('the card', () => waiting() ?? write.outcome);
    const card = waiting();
    if (card) await (this.isWatched ? this.ask(card, write) : this.approve(card));

    const outcome = await write.done;
    narrator.output('harness', command, outcome);
    const created = plot.count(stage.github);
    const isDenied = outcome.stderr.includes('CW_DENIED');
    if (!isDenied && !outcome.stderr.includes('CW_TIMEOUT')) {
      narrator.conclude(
        card !== undefined && outcome.status === 0 && created === 1,
        `Approved. The server has ${count(created, plot.product)}.`,
      );
      return { answer: 'approved', created };
    }
    narrator.conclude(created === 0, `${isDenied ? 'Denied' : 'Nobody answered'}. Nothing was sent.`);
    return { answer: isDenied ? 'denied' : 'unanswered', created };
  }

  private async approve(card: Card): Promise<void> {
    this.narrator.print('   With a terminal you would now answer a card. Here the pretend terminal answers it.');
    await this.run('terminal', `cw approve ${card.id}`);
  }

  private async ask(card: Card, write: Running): Promise<void> {
    const { terminal } = this.stage;
    this.narrator.print('   This card is real. Answer it either way.');
    const gate = terminal.start(['cw', 'gate', '--request', card.id], { wiring: 'terminal' });
    void write.done.then(({ stderr }) => stderr.includes('CW_TIMEOUT') && gate.kill());
    await gate.done;
    // Ctrl-C before the card reads keys ends it without an answer.
    const cards = JSON.parse(await terminal.ok('cw requests --json')) as Card[];
    if (cards.some(({ id, state }) => id === card.id && state === 'waiting')) this.stage.interrupt('SIGINT');
  }
}

export async function tour({ cli, isWatched, print }: TourOptions): Promise<TourReport> {
  const stage = new Stage(cli);
  let report: TourReport;
  try {
    await stage.open();
    report = await new Tour(stage, new Narrator(print, isWatched), isWatched).play();
  } finally {
    stage.close();
  }
  print('', `The throwaway home is gone. To gate your own tools: ${paint('bold', 'cw setup')}`);
  return report;
}
