const LONG = 20;
/** Room for what announces a token, such as a variable's name or the first line of a key. */
const LEAD = 80;
const IN_WORD = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w+/-]/.test(String.fromCharCode(code))));

/**
 * Each word as long as a token, with what leads up to it. Searching these few for the signs of a token is several
 * times quicker than searching the text, since most characters are never looked at.
 */
export function longWords(text: string): string {
  const isInWord = (index: number): boolean => IN_WORD[text.charCodeAt(index) & 127] === 1;
  let [words, taken] = ['', 0];
  for (let start = 0; start + LONG <= text.length;) {
    let index = start + LONG - 1;
    while (index >= start && isInWord(index)) index--;
    if (index < start) {
      index = start + LONG;
      while (index < text.length && isInWord(index)) index++;
      words += start - LEAD > taken ? `\n${text.slice(start - LEAD, index)}` : text.slice(taken, index);
      taken = index;
    }
    start = index + 1;
  }
  return words;
}
