import { quoteOf } from '../text-file';
import type { Format, Slot } from './format';

/** A line that only sets one variable to a literal, in the words of sh, fish, csh or PowerShell. */
const SETTING =
  /^\uFEFF?[ \t]*(?:(?:(export|(?:declare|typeset)[ \t]+-g?xg?)[ \t]+)?(\w+)=|(?:set(?:[ \t]+-[-\w]+)*[ \t]+(?:-[gU]?x[gU]?|--export)(?:[ \t]+-[-\w]+)*|setenv)[ \t]+(\w+)[ \t]+|\$[Ee]nv:(\w+)[ \t]*=[ \t]*)('[^']*'|"[^"$`\\]*"|[\w@%+=:,./-]+)(?=;?(?:[ \t]+#.*|[ \t]*)$)/gm;

function obstacleOf(text: string, key: string, isExported: boolean): string | undefined {
  if (new RegExp(String.raw`\$(?:\{|env:)?${key}\b(?![ \t]*=)`).test(text)) return 'this file uses the variable itself';
  if (isExported || new RegExp(String.raw`^[ \t]*export\b[\w \t]*\b${key}\b`, 'm').test(text)) return undefined;
  return 'the variable is not exported';
}

export const format: Format = {
  slots: (_path, { text }) =>
    Array.from(text.matchAll(SETTING), (match): Slot => {
      const [whole, exported, shKey, otherKey, powerShellKey, spelling = ''] = match;
      const key = shKey ?? otherKey ?? powerShellKey ?? '';
      const end = match.index + whole.length;
      const value = quoteOf(spelling) ? spelling.slice(1, -1) : spelling;
      const obstacle = obstacleOf(text, key, !shKey || Boolean(exported));
      return { key, value, start: end - spelling.length, end, obstacle };
    }),

  spellings(value, like) {
    const allowed: Record<string, RegExp> = { '': /^[\w@%+=:,./-]+$/, "'": /^[^']*$/, '"': /^[^"$`\\]*$/ };
    return [quoteOf(like), "'", '"']
      .filter((quote) => allowed[quote]?.test(value))
      .map((quote) => quote + value + quote);
  },
};
