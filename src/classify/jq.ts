/** A comment, `..`, a field, variable or format, a bare name, or any other character. */
const TOKEN = /#[^\r\n]*|\.\.|[.$@]?[A-Za-z_]\w*|\S/g;
const STRING_STOP = /\\.|"/gs;
/** After one of these, a comma inside braces need not start a new key. */
const KEYWORDS = new Set(['if', 'def', 'as', 'label', 'try']);
const INTERPOLATION = '\\(';

/** Whether a jq filter calls `env` or reads `$ENV`. Fields, keys and strings of that name do neither. */
export function jqReadsEnvironment(filter: string): boolean {
  const open: string[] = [];
  let previous = '';
  let plainObjects = true;
  for (let position = 0; ;) {
    TOKEN.lastIndex = position;
    const token = TOKEN.exec(filter)?.[0];
    if (token === undefined) return false;
    position = TOKEN.lastIndex;
    if (token.startsWith('#')) {
      // Versions disagree on whether a backslash continues a comment, so what follows cannot be tokenised.
      if (token.endsWith('\\') || filter[position] === '\r') return /env/i.test(filter.slice(position));
      continue;
    }
    if (token === '$ENV' || (token === 'ENV' && previous === '$')) return true;
    if (token === 'env') {
      const startsEntry = open.at(-1) === '{' && (previous === '{' || previous === ',');
      if (!startsEntry || !(plainObjects || filter[position] === ':')) return true;
    }
    if (KEYWORDS.has(token)) plainObjects = false;
    if ('([{'.includes(token)) open.push(token);
    const closed = ')]}'.includes(token) ? open.pop() : undefined;
    if (token === '"' || closed === INTERPOLATION) position = skipString(filter, position, open);
    previous = token;
  }
}

/** Moves to the end of a string or into its next interpolation. */
function skipString(filter: string, position: number, open: string[]): number {
  STRING_STOP.lastIndex = position;
  for (let stop; (stop = STRING_STOP.exec(filter)?.[0]);) {
    if (stop === INTERPOLATION) open.push(stop);
    if (stop === INTERPOLATION || stop === '"') return STRING_STOP.lastIndex;
  }
  return filter.length;
}
