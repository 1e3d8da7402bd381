import { Transform } from 'node:stream';

export type Replacement = [real: Buffer, shown: Buffer];

/** Replaces values in a stream, however it is split. It holds back only bytes that could begin one. */
export function masker(replacements: Replacement[]): Transform {
  const longestFirst = replacements.toSorted(([one], [other]) => other.length - one.length);
  let held: Buffer = Buffer.alloc(0);

  function scan(stream: Transform, bytes: Buffer, isLast: boolean): void {
    const undecided = isLast ? bytes.length : firstUndecided(bytes, longestFirst);
    let done = 0;
    for (
      let match = nextMatch(bytes, 0, longestFirst);
      match && match.at < undecided;
      match = nextMatch(bytes, done, longestFirst)
    ) {
      stream.push(Buffer.concat([bytes.subarray(done, match.at), match.shown]));
      done = match.at + match.length;
    }
    if (done < undecided) stream.push(bytes.subarray(done, undecided));
    held = bytes.subarray(Math.max(done, undecided));
  }

  return new Transform({
    transform(chunk: Buffer, _encoding, next) {
      scan(this, held.length > 0 ? Buffer.concat([held, chunk]) : chunk, false);
      next();
    },
    flush(next) {
      scan(this, held, true);
      next();
    },
  });
}

function nextMatch(bytes: Buffer, from: number, replacements: Replacement[]) {
  const matches = replacements.map(([real, shown]) => ({ at: bytes.indexOf(real, from), length: real.length, shown }));
  return matches.filter(({ at }) => at >= 0).sort((one, other) => one.at - other.at)[0];
}

/** The first position from which the rest of `bytes` is the start of a value. */
function firstUndecided(bytes: Buffer, replacements: Replacement[]): number {
  for (let at = Math.max(0, bytes.length - (replacements[0]?.[0].length ?? 0) + 1); at < bytes.length; at++) {
    const rest = bytes.length - at;
    const begins = ([real]: Replacement): boolean =>
      real[0] === bytes[at] && real.length > rest && real.compare(bytes, at, bytes.length, 0, rest) === 0;
    if (replacements.some(begins)) return at;
  }
  return bytes.length;
}
