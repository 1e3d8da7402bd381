export const FLUSH = Buffer.from('0000');
export const BANDS = { data: 1, progress: 2, error: 3 } as const;
const MAX_BAND_BYTES = 65_515;

/** NaN unless four hex digits are there. */
export function packetLength(bytes: Buffer, at: number): number {
  const header = bytes.toString('latin1', at, at + 4);
  return /^[0-9a-f]{4}$/i.test(header) ? parseInt(header, 16) : NaN;
}

export function packet(content: Buffer | string): Buffer {
  const bytes = Buffer.from(content);
  return Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, '0')), bytes]);
}

/** As many packets of a side band as the content needs. */
export function inBand(band: number, content: Buffer): Buffer[] {
  return Array.from({ length: Math.ceil(content.length / MAX_BAND_BYTES) }, (_, index) =>
    packet(Buffer.concat([Buffer.of(band), content.subarray(index * MAX_BAND_BYTES, (index + 1) * MAX_BAND_BYTES)])),
  );
}

/** The text of each packet in a server's whole reply, without its newline. */
export function packetLines(bytes: Buffer): string[] {
  const lines: string[] = [];
  for (let at = 0, length; (length = packetLength(bytes, at)) >= 0; at += Math.max(length, 4)) {
    if (length > 4) lines.push(bytes.toString('utf8', at + 4, at + length).replace(/\n$/, ''));
  }
  return lines;
}
