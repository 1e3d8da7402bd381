import stringWidth from 'string-width';
import { paint, type Style } from '../cli/format';
import type { CommandClass } from '../classify/types';
import { printable } from '../diagnostics/printable';
import { cardTitle, CHOICE_LABELS, describeCard, offeredChoices } from '../gate/describe';
import { layOut } from '../gate/layout';
import type { Answer, Card, SessionLength } from '../gate/types';

export interface CardState {
  card: Card;
  length: SessionLength;
  /** Whether keys count yet. */
  armed: boolean;
  /** How many other cards there are. */
  queued: number;
}

export interface Size {
  columns: number;
  rows: number;
}

const KEYS: Record<Answer['choice'], string> = { deny: 'Esc', session: 'A', always: 'R', once: 'Enter' };
const CLASS_COLOURS: Record<CommandClass, Style> = {
  local: 'cyan',
  read: 'cyan',
  write: 'yellow',
  unknown: 'yellow',
  destructive: 'red',
  reveal: 'red',
};
const BAR = '┃ ';
const MAX_WIDTH = 110;
const MIN_TEXT_WIDTH = 20;

/** Puts as many items on a line as fit. */
function flow(items: string[], width: number): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const joined = `${lines.at(-1)}   ${item}`;
    if (lines.length > 0 && stringWidth(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(item);
  }
  return lines;
}

function keyLines({ card, armed }: CardState, width: number): string[] {
  const keys = offeredChoices(card).map((choice) => [KEYS[choice], CHOICE_LABELS[choice]]);
  if (card.session !== null) keys.push(['T', 'Session length']);
  return flow(
    keys.map(([key, label]) =>
      armed ? `${paint(['bold', 'cyan'], `[${key}]`)} ${label}` : paint('dim', `[${key}] ${label}`),
    ),
    width,
  );
}

/** The card's lines, never more or wider than a terminal of that size can show at once. */
export function cardScreen(state: CardState, size: Size): string[] {
  const { card, length, queued } = state;
  const colour = CLASS_COLOURS[card.class];
  const width = Math.min(size.columns, MAX_WIDTH) - BAR.length;
  const rows = describeCard(card, length);
  const labelWidth = Math.max(...rows.map(({ label }) => label.length)) + 1;
  const aside = `request ${printable(card.id)}${queued > 0 ? `, ${queued} more after it` : ''}`;
  const head = flow([paint(['bold', colour], 'CmdWarden'), paint('bold', cardTitle(card)), paint('dim', aside)], width);
  const foot = keyLines(state, width);
  // One line stays free for the cursor.
  const room = size.rows - 1 - head.length - foot.length;
  const gap = room >= rows.length + 8 ? [''] : [];
  const cramped = room < rows.length;
  const shown = layOut(rows, Math.max(width - labelWidth, MIN_TEXT_WIDTH), cramped ? room - 1 : room - 2 * gap.length);
  const body = shown.flatMap(({ field, label, lines }) =>
    lines.map((line, index) => {
      const text = field === 'command' ? paint('bold', line) : field === 'class' ? paint(colour, line) : line;
      return paint('dim', (index === 0 ? label : '').padEnd(labelWidth)) + text;
    }),
  );
  if (cramped) body.push(paint('yellow', `[…${rows.length - shown.length} more lines: enlarge the window…]`));
  return [...head, ...gap, ...body, ...gap, ...foot].map((line) => paint(colour, BAR) + line);
}
