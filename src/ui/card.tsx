import { Box, type Key, Text, useInput } from 'ink';
import { type ReactElement, useRef, useState } from 'react';
import { offeredChoices } from '../gate/describe';
import { type Answer, type Card, SESSION_LENGTHS, type SessionLength } from '../gate/types';
import { cardScreen } from './card-screen';
import { useArmed, useSize } from './hooks';

interface Props {
  card: Card;
  queued: number;
  /** Lines that the rest of the screen takes. */
  reserved: number;
  onAnswer(answer: Answer): void;
}

/** Keys that come faster than this are a held key or a paste, not an answer. */
const REPEAT_MS = 100;

function answerFor(letter: string, key: Key, length: SessionLength): Answer | undefined {
  if (key.escape) return { choice: 'deny' };
  if (key.return) return { choice: 'once' };
  if (letter === 'a') return { choice: 'session', length };
  return letter === 'r' ? { choice: 'always' } : undefined;
}

/** Give it a React `key` for each card, so that each starts unarmed. */
export function CardView({ card, queued, reserved, onAnswer }: Props): ReactElement {
  const { columns, rows } = useSize();
  const armed = useArmed();
  const [turns, setTurns] = useState(0);
  const lastIgnored = useRef(-Infinity);
  const length = SESSION_LENGTHS[turns % SESSION_LENGTHS.length] ?? 'idle';

  useInput((input, key) => {
    if (!armed || performance.now() - lastIgnored.current < REPEAT_MS) {
      lastIgnored.current = performance.now();
      return;
    }
    const letter = key.ctrl || key.meta ? '' : input.toLowerCase();
    if (letter === 't') setTurns((before) => before + 1);
    const answer = answerFor(letter, key, length);
    if (answer && offeredChoices(card).includes(answer.choice)) onAnswer(answer);
  });

  return (
    <Box flexDirection="column">
      {cardScreen({ card, length, armed, queued }, { columns, rows: rows - reserved }).map((line, index) => (
        <Text key={index} wrap="truncate-middle">
          {line}
        </Text>
      ))}
    </Box>
  );
}
