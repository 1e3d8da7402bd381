import { cardTitle, CHOICE_LABELS, describeCard, offeredChoices } from '../gate/describe';
import type { Card } from '../gate/types';
import type { DialogOutcome } from './desktop-types';

const TEXT_LINES = 24;

/** A card, for a dialog that takes one plain text. */
export async function dialogText(card: Card, columns: number): Promise<string> {
  const { layOut } = await import('../gate/layout');
  // Wrapped here and indented, so that a caller's text never starts a line, where it could pass for a label.
  const rows = layOut(describeCard(card), columns, TEXT_LINES).map(
    ({ label, lines }) => `${label ? label.replace(/:?$/, ':') : '    •'}  ${lines.join('\n        ')}`,
  );
  return `${cardTitle(card)}\n\n${rows.join('\n')}`;
}

export function outcomeOfButton(card: Card, label: string): DialogOutcome {
  const choice = offeredChoices(card).find((offered) => CHOICE_LABELS[offered] === label);
  if (!choice) return 'dismissed';
  return choice === 'session' ? { choice, length: 'idle' } : { choice };
}
