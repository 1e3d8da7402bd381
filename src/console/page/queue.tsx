import { ChevronLeft, ChevronRight, Clock } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { cardTitle, contained, shortCommand } from '../../gate/describe';
import type { Card } from '../../gate/types';
import { GateCard } from './card';
import { useLive } from './link';
import { plural } from './text';

/** Where the agent cannot reach the desktop's notifications, the browser's own stand in. */
function useNotifications(cards: Card[], isNeeded: boolean): void {
  const shown = useRef(new Map<string, Notification>());
  useEffect(() => {
    for (const [id, notification] of shown.current) {
      if (cards.some((card) => card.id === id)) continue;
      notification.close();
      shown.current.delete(id);
    }
    if (!isNeeded || Notification.permission !== 'granted') return;
    for (const card of cards.filter(({ id }) => !shown.current.has(id))) {
      const body = `${contained(card.launcherName)}: ${shortCommand(card, 200)}`;
      const notification = new Notification(cardTitle(card), { body, tag: card.id });
      notification.onclick = () => window.focus();
      shown.current.set(card.id, notification);
    }
  }, [cards, isNeeded]);
}

/** One card at a time, above whichever page is open. */
export function Queue(): ReactNode {
  const { cards, notifies } = useLive();
  const [chosen, choose] = useState<string>();
  const [putOff, setPutOff] = useState<string[]>([]);
  useNotifications(cards, !notifies);

  const gaveUp = cards.filter(({ state }) => state === 'approvable');
  const open = [
    ...cards.filter(({ state }) => state === 'waiting'),
    ...gaveUp.filter(({ id }) => !putOff.includes(id)),
  ];
  const at = Math.max(
    0,
    open.findIndex(({ id }) => id === chosen),
  );
  const card = open[at];
  if (!card) {
    return (
      gaveUp.length > 0 && (
        <div className="banner">
          <Clock />
          <p>{plural(gaveUp.length, 'request')} can still be approved.</p>
          <button onClick={() => setPutOff([])}>Review</button>
        </div>
      )
    );
  }
  const turn = (step: number) => () => choose(open.at((at + step) % open.length)?.id);
  const pager = (
    <div className="actions quiet">
      {card.state === 'approvable' && (
        <button className="ghost" onClick={() => setPutOff(gaveUp.map(({ id }) => id))}>
          Later
        </button>
      )}
      {open.length > 1 && (
        <>
          <button className="ghost icon" aria-label="Previous request" onClick={turn(-1)}>
            <ChevronLeft />
          </button>
          {at + 1} of {open.length}
          <button className="ghost icon" aria-label="Next request" onClick={turn(1)}>
            <ChevronRight />
          </button>
        </>
      )}
    </div>
  );
  return (
    <div className="queue">
      <GateCard key={`${card.id} ${card.digest}`} card={card} pager={pager} />
    </div>
  );
}
