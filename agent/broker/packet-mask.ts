import { BANDS, inBand, packetLength } from '../../src/git/pkt-line';
import { Masker, type Replacement } from './mask';

/**
 * Masks an answer in git's packets, which carry their own lengths, so stars stand in for a value. git joins the
 * packets of a side band, so a value may span several.
 */
export class PacketMasker {
  private readonly plain: Masker;
  private readonly bands = new Map<number, Masker>();
  private pending: Buffer = Buffer.alloc(0);
  private isPackets = true;

  /** A pack is left as it is: it holds only what was committed, and git checks it against its hashes. */
  constructor(
    values: Buffer[],
    private readonly holdsPack: boolean,
  ) {
    const starred = values.map((value): Replacement => [value, Buffer.alloc(value.length, '*')]);
    this.plain = new Masker(starred);
    for (const band of Object.values(BANDS)) this.bands.set(band, new Masker(starred));
  }

  write(chunk: Buffer): Buffer {
    let bytes = this.pending.length > 0 ? Buffer.concat([this.pending, chunk]) : chunk;
    const parts: Buffer[] = [];
    while (this.isPackets && bytes.length >= 4) {
      const length = Math.max(4, packetLength(bytes, 0));
      this.isPackets = !Number.isNaN(length);
      if (!this.isPackets || length > bytes.length) break;
      parts.push(...this.mask(bytes.subarray(0, length)));
      bytes = bytes.subarray(length);
    }
    this.pending = this.isPackets ? bytes : Buffer.alloc(0);
    if (!this.isPackets) parts.push(...this.endBands(), this.plain.write(bytes));
    return Buffer.concat(parts);
  }

  end(): Buffer {
    return Buffer.concat([...this.endBands(), this.plain.write(this.pending, true)]);
  }

  private mask(packet: Buffer): Buffer[] {
    const band = packet[4] ?? 0;
    const masker = this.bands.get(band);
    // An empty packet only keeps the connection alive.
    if (masker && (packet.length === 5 || (band === BANDS.data && this.holdsPack))) return [packet];
    if (masker) return inBand(band, masker.write(packet.subarray(5)));
    return [...this.endBands(), packet.subarray(0, 4), this.plain.write(packet.subarray(4), true)];
  }

  private endBands(): Buffer[] {
    return [...this.bands].flatMap(([band, masker]) => inBand(band, masker.end()));
  }
}
