import { render } from 'ink';
import { paint } from '../cli/format';
import type { GateLink } from '../cli/gate-link';
import type { CwError } from '../diagnostics/error';
import { printable } from '../diagnostics/printable';
import { describeAnswer, shorten } from '../gate/describe';
import type { Answer, Card } from '../gate/types';
import { GateScreen } from './gate-screen';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function waitingFirst(cards: Card[]): Card[] {
  return cards.toSorted((a, b) => Number(b.state === 'waiting') - Number(a.state === 'waiting'));
}

/** Shows cards until the person leaves or, with `single`, until that card is settled. Each answer leaves one line. */
export async function showGate(link: GateLink, single: boolean): Promise<void> {
  const leaving = new AbortController();
  const leave = (): void => leaving.abort();
  const answering = new Map<string, Promise<void>>();
  let cards: Card[] = [];
  let screen: ReturnType<typeof render> | undefined;

  function draw(): void {
    if (leaving.signal.aborted) return;
    const open = waitingFirst(cards).filter(({ id }) => !answering.has(id));
    const view = <GateScreen cards={open} single={single} onAnswer={answer} onLeave={leave} />;
    if (screen) screen.rerender(view);
    else screen = render(view, { exitOnCtrlC: false });
  }

  /** Ink puts what is logged above its own screen. */
  function leaveLine(mark: string, text: string): void {
    console.log(`${mark} ${shorten(text, (process.stdout.columns || 80) - 3)}`);
  }

  function answer(card: Card, given: Answer): void {
    if (answering.has(card.id)) return;
    const mark = given.choice === 'deny' ? paint('red', '✗') : paint('green', '✓');
    let isStillOpen = false;
    const sent = link.answer(card, given).then(
      () => {
        cards = cards.filter(({ id }) => id !== card.id);
        leaveLine(mark, describeAnswer(card, given));
      },
      (error: CwError) => {
        isStillOpen = error.code === 'CW_PASSKEY';
        leaveLine(paint('yellow', '!'), `Not answered: ${printable(error.message)}`);
      },
    );
    const settled = sent.then(() => {
      answering.delete(card.id);
      if (single && !isStillOpen) leave();
      draw();
    });
    answering.set(card.id, settled);
    draw();
  }

  function update(current: Card[]): void {
    // The command that this card was shown for has given up, and wants its terminal back.
    if (single && cards[0]?.state === 'waiting' && current[0]?.state === 'approvable') leave();
    cards = current;
    draw();
  }

  for (const signal of SIGNALS) process.on(signal, leave);
  try {
    await link.watch(update, leaving.signal);
  } catch (error) {
    if (!leaving.signal.aborted) throw error;
  } finally {
    leave();
    await Promise.all(answering.values());
    if (screen) {
      screen.rerender(<></>);
      screen.unmount();
      // Ink ends even an empty screen with a line break.
      process.stdout.moveCursor(0, -1);
    }
    for (const signal of SIGNALS) process.off(signal, leave);
  }
}
