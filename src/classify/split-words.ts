const PIECE = /[ \t\r\n]+|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\]+)/sy;

/** Splits an alias as git and gh do: quotes and backslashes, and no expansion. Undefined when a quote is left open. */
export function splitWords(text: string, options: { comments: boolean }): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  for (let position = 0; position < text.length;) {
    if (options.comments && word === undefined && text[position] === '#') {
      position = `${text}\n`.indexOf('\n', position);
      continue;
    }
    PIECE.lastIndex = position;
    const match = PIECE.exec(text);
    if (!match) return undefined;
    position = PIECE.lastIndex;
    const piece = match[1] ?? match[2]?.replace(/\\(.)/gs, '$1') ?? match[3] ?? match[4];
    if (piece === undefined && word !== undefined) words.push(word);
    word = piece === undefined ? undefined : (word ?? '') + piece;
  }
  return word === undefined ? words : [...words, word];
}
