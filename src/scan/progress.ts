import type { OnProgress } from './types';

const FIRST_DRAW_MS = 300;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** One line on a terminal, only once a scan has proved long. It needs no timer, which a busy thread would starve. */
export function progressBar(stream: NodeJS.WriteStream): { update: OnProgress; end: () => void } {
  let due = stream.isTTY && process.env.TERM !== 'dumb' ? performance.now() + FIRST_DRAW_MS : Infinity;
  let isShown = false;
  return {
    update(done, total) {
      if (due === Infinity || performance.now() < due) return;
      [due, isShown] = [performance.now() + REDRAW_MS, true];
      const width = 24;
      const full = Math.round((width * done) / (total ?? Infinity));
      const bar = `${'█'.repeat(full)}${'░'.repeat(width - full)}`;
      const line = total ? `Scanning ${bar} ${done} of ${total} files` : `Listing  ${bar} ${done} files`;
      stream.write(CLEAR_LINE + line.slice(0, (stream.columns || 80) - 1));
    },
    end() {
      if (isShown) stream.write(CLEAR_LINE);
    },
  };
}
