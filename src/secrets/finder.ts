/** Hiding a shorter value would hide ordinary words, and would show where they stood. */
export const MIN_SECRET_LENGTH = 8;
const HASH_SHIFT = 3;
/** Leaves just the last `MIN_SECRET_LENGTH` characters in the rolling hash. */
const HASH_MASK = 2 ** (HASH_SHIFT * MIN_SECRET_LENGTH) - 1;
const FILTER_BITS = 18;

export interface Found {
  start: number;
  end: number;
  name: string;
}

const roll = (hash: number, code: number): number => ((hash << HASH_SHIFT) ^ code) & HASH_MASK;
const slot = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> (32 - FILTER_BITS);

/** Finds any of many values in a text, in a time that does not grow with their number. */
export class ValueFinder {
  private readonly names = new Map<string, string>();
  /** By the hash of a value's start, longest first. */
  private readonly lengths = new Map<number, number[]>();
  private readonly filter = new Uint8Array(2 ** FILTER_BITS);

  constructor(values: Iterable<readonly [name: string, value: string]> = []) {
    for (const [name, value] of values) {
      if (value.length < MIN_SECRET_LENGTH || this.names.has(value)) continue;
      this.names.set(value, name);
      let hash = 0;
      for (let at = 0; at < MIN_SECRET_LENGTH; at++) hash = roll(hash, value.charCodeAt(at));
      const lengths = this.lengths.get(hash) ?? [];
      if (!lengths.includes(value.length)) lengths.push(value.length);
      this.lengths.set(
        hash,
        lengths.sort((one, other) => other - one),
      );
      this.filter[slot(hash)] = 1;
    }
  }

  /** From left to right, the longest value at each place. */
  find(text: string): Found[] {
    const found: Found[] = [];
    let [hash, free] = [0, 0];
    for (let at = 0; at < text.length; at++) {
      hash = roll(hash, text.charCodeAt(at));
      const start = at + 1 - MIN_SECRET_LENGTH;
      if (start < free || this.filter[slot(hash)] === 0) continue;
      for (const length of this.lengths.get(hash) ?? []) {
        const name = start + length <= text.length ? this.names.get(text.slice(start, start + length)) : undefined;
        if (name === undefined) continue;
        found.push({ start, end: (free = start + length), name });
        break;
      }
    }
    return found;
  }

  replace(text: string, shown: (name: string) => string): string {
    return replaceFound(text, this.find(text), shown);
  }
}

/** `found` is in order of `start`, and may overlap. */
export function replaceFound(text: string, found: Found[], shown: (name: string) => string): string {
  let [result, done] = ['', 0];
  for (const { start, end, name } of found) {
    if (end <= done) continue;
    result += text.slice(done, start) + shown(name);
    done = end;
  }
  return result + text.slice(done);
}
