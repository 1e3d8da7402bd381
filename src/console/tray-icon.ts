export const ICON_SIZE = 44;

type Colour = [red: number, green: number, blue: number];

const CALM: Colour = [79, 91, 213];
const WAITING: Colour = [194, 88, 10];
/** Five rows of three pixels, each row an octal digit. */
const GLYPHS: Record<string, string> = {
  1: '26227',
  2: '71747',
  3: '71717',
  4: '55711',
  5: '74717',
  6: '74757',
  7: '71111',
  8: '75757',
  9: '75717',
  more: '02720',
  prompt: '42124',
};
const DOT = 4;
const GLYPH_AT = { x: 16, y: 10 };

/** How much of a pixel the shield covers, from 0 to 1. */
function shieldAt(x: number, y: number): number {
  const across = Math.abs(x + 0.5 - ICON_SIZE / 2);
  const halfWidth = 18 * (1 - Math.max(0, (y - 20) / 23) ** 2.2);
  return Math.max(0, Math.min(1, halfWidth - across + 0.5, y - 1 - across / 4));
}

/** A shield with the count on it, as rows of alpha, red, green and blue. Trays draw no text of their own. */
export function trayIcon(count: number): Buffer {
  const glyph = GLYPHS[count === 0 ? 'prompt' : count > 9 ? 'more' : count] ?? '';
  const pixels = Buffer.alloc(ICON_SIZE * ICON_SIZE * 4);
  for (let y = 0; y < ICON_SIZE; y++) {
    for (let x = 0; x < ICON_SIZE; x++) {
      const [column, row] = [Math.floor((x - GLYPH_AT.x) / DOT), Math.floor((y - GLYPH_AT.y) / DOT)];
      const isInk = column >= 0 && column < 3 && Number(glyph[row] ?? 0) & (4 >> column);
      const colour = isInk ? [255, 255, 255] : count > 0 ? WAITING : CALM;
      pixels.set([255 * shieldAt(x, y), ...colour], (y * ICON_SIZE + x) * 4);
    }
  }
  return pixels;
}
