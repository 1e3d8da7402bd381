export type Replacement = [real: Buffer, shown: Buffer];

/** Replaces values in a stream, however it is split. It holds back only bytes that could begin one. */
export class Masker {
  private readonly longestFirst: Replacement[];
  private held: Buffer = Buffer.alloc(0);

  constructor(replacements: Replacement[]) {
    this.longestFirst = replacements.toSorted(([one], [other]) => other.length - one.length);
  }

  /** What can be shown so far. After the last chunk it holds nothing back, and can start again. */
  write(chunk: Buffer, isLast = false): Buffer {
    const bytes = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    const undecided = isLast ? bytes.length : firstUndecided(bytes, this.longestFirst);
    const parts: Buffer[] = [];
    let done = 0;
    for (let match; (match = nextMatch(bytes, done, this.longestFirst)) && match.at < undecided;) {
      parts.push(bytes.subarray(done, match.at), match.shown);
      done = match.at + match.length;
    }
    this.held = bytes.subarray(Math.max(done, undecided));
    const rest = bytes.subarray(done, undecided);
    return parts.length > 0 ? Buffer.concat([...parts, rest]) : rest;
  }

  end(): Buffer {
    return this.write(Buffer.alloc(0), true);
  }
}

function nextMatch(bytes: Buffer, from: number, replacements: Replacement[]) {
  const matches = replacements.map(([real, shown]) => ({ at: bytes.indexOf(real, from), length: real.length, shown }));
  return matches.filter(({ at }) => at >= 0).sort((one, other) => one.at - other.at)[0];
}

/** The first position from which the rest of `bytes` is the start of a value. */
function firstUndecided(bytes: Buffer, replacements: Replacement[]): number {
  let first = bytes.length;
  for (const [real] of replacements) {
    for (let at = Math.max(0, bytes.length - real.length + 1); at < first; at++) {
      if (bytes[at] === real[0] && real.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0) first = at;
    }
  }
  return first;
}
