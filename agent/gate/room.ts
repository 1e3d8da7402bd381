import { CwError } from '../../src/diagnostics/error';
import type { Request } from '../pipeline';

/** Each is for one launcher. */
const MAX_CARDS = 50;
const MAX_WAITING = 500;
const MAX_CHARACTERS = 16 * 1024 * 1024;

/** What a card keeps in memory. One that nobody waits on still has its last request. */
interface Held {
  waiters: readonly { request: Request }[];
  latest: { request: Request };
}

const sizes = new WeakMap<Request, number>();

function sizeOf(request: Request): number {
  if (!sizes.has(request)) {
    const texts = [...request.args, ...Object.entries(request.call.env).flat()];
    // Even an empty one takes room.
    sizes.set(
      request,
      texts.reduce((sum, text = '') => sum + text.length + 8, 0),
    );
  }
  return sizes.get(request)!;
}

/**
 * The cards, among a launcher's `own`, that must go for one more request: the oldest that nobody waits on. `joined` is
 * the card that it has already, if any. Throws when that would not be enough.
 */
export function makeRoom<Card extends Held>(own: Card[], request: Request, joined: Card | undefined): Card[] {
  const fits = (cards: Card[]): boolean => {
    const held = cards.flatMap(({ waiters, latest }) => (waiters.length > 0 ? waiters : [latest]));
    const size = held.reduce((sum, each) => sum + sizeOf(each.request), sizeOf(request));
    return (joined !== undefined || cards.length < MAX_CARDS) && held.length < MAX_WAITING && size <= MAX_CHARACTERS;
  };
  const spare = own.filter((card) => card !== joined && card.waiters.length === 0);
  for (let count = 0; count <= spare.length; count++) {
    const dropped = spare.slice(0, count);
    if (fits(own.filter((card) => !dropped.includes(card)))) return dropped;
  }
  const waiting = own.reduce((sum, { waiters }) => sum + waiters.length, 0);
  throw new CwError('CW_LIMIT', `${waiting} requests from this launcher are waiting already`);
}
