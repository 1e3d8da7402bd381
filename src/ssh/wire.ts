/** Reads SSH's wire types (RFC 4251). Throws RangeError past the end. */
export class Reader {
  private at = 0;

  constructor(private readonly data: Buffer) {}

  get isDone(): boolean {
    return this.at === this.data.length;
  }

  /** All that has been read. */
  get taken(): Buffer {
    return this.data.subarray(0, this.at);
  }

  take(length: number): Buffer {
    if (length > this.data.length - this.at) throw new RangeError('the SSH message is cut short');
    return this.data.subarray(this.at, (this.at += length));
  }

  byte(): number {
    return this.take(1).readUInt8();
  }

  number(): number {
    return this.take(4).readUInt32BE();
  }

  bytes(): Buffer {
    return this.take(this.number());
  }

  text(): string {
    return this.bytes().toString();
  }

  /** A positive integer, without leading zeros. */
  integer(): Buffer {
    return withoutZeros(this.bytes());
  }
}

function withoutZeros(digits: Buffer): Buffer {
  const first = digits.findIndex((digit) => digit !== 0);
  return digits.subarray(first < 0 ? digits.length : first);
}

export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Each value after its length. */
export function strings(...values: (Buffer | string)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(Buffer.byteLength(value)), Buffer.from(value)]));
}

/** The content of a positive `mpint`. */
export function mpint(digits: Buffer): Buffer {
  const short = withoutZeros(digits);
  return (short[0] ?? 0) & 0x80 ? Buffer.concat([Buffer.of(0), short]) : short;
}
