export const FLUSH = Buffer.from('0000');

export function packet(content: Buffer | string): Buffer {
  const bytes = Buffer.from(content);
  return Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, '0')), bytes]);
}

/** The text of each packet in a server's whole reply, without its newline. */
export function packetLines(bytes: Buffer): string[] {
  const lines: string[] = [];
  for (
    let at = 0, length;
    (length = parseInt(bytes.toString('latin1', at, at + 4), 16)) >= 0;
    at += Math.max(length, 4)
  ) {
    if (length > 4) lines.push(bytes.toString('utf8', at + 4, at + length).replace(/\n$/, ''));
  }
  return lines;
}
