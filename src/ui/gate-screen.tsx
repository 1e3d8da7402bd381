import { Box, Text, useInput } from 'ink';
import type { ReactElement } from 'react';
import { paint } from '../cli/format';
import type { Answer, Card } from '../gate/types';
import { CardView } from './card';

export interface GateScreenProps {
  /** The first is shown. */
  cards: Card[];
  /** Only one card is asked for, so there is no idle screen, and Ctrl-C denies. */
  single: boolean;
  onAnswer(card: Card, answer: Answer): void;
  onLeave(): void;
}

export function GateScreen({ cards, single, onAnswer, onLeave }: GateScreenProps): ReactElement {
  const [card] = cards;
  useInput((input, key) => {
    const interrupted = key.ctrl && input === 'c';
    if (interrupted && single && card) onAnswer(card, { choice: 'deny' });
    else if (interrupted || (!single && input === 'q')) onLeave();
  });
  return (
    <Box flexDirection="column">
      {card && (
        <CardView
          key={`${card.id} ${card.digest}`}
          card={card}
          queued={cards.length - 1}
          reserved={single ? 0 : 1}
          onAnswer={(answer) => onAnswer(card, answer)}
        />
      )}
      {!single && !card && <Text>{paint(['bold', 'green'], 'CmdWarden')} Watching the gate. Nothing is waiting.</Text>}
      {!single && <Text>{paint('dim', card ? 'Press q to leave.' : 'Requests appear here. Press q to leave.')}</Text>}
    </Box>
  );
}
