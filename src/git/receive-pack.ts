import { BANDS, FLUSH, inBand, packet, packetLength } from './pkt-line';

export interface RefUpdate {
  ref: string;
  /** Absent for a ref that is made, and for one that is deleted. */
  from?: string;
  to?: string;
}

export interface PushCommands {
  updates: RefUpdate[];
  capabilities: string[];
}

const COMMAND = /^([0-9a-f]{40}|[0-9a-f]{64}) ([0-9a-f]{40}|[0-9a-f]{64}) (.+)$/is;

/**
 * Reads the commands at the start of a push; see gitprotocol-pack(5). Undefined when it needs more bytes.
 * Throws on whatever a server might read in another way.
 */
export function parsePush(bytes: Buffer): PushCommands | undefined {
  const lines: string[] = [];
  for (let at = 0; ;) {
    if (at + 4 > bytes.length) return undefined;
    const length = packetLength(bytes, at);
    if (length === 0) return commandsOf(lines);
    if (!(length > 4)) throw new Error('a packet has no valid length');
    if (at + length > bytes.length) return undefined;
    lines.push(bytes.toString('utf8', at + 4, at + length));
    at += length;
  }
}

function commandsOf(packets: string[]): PushCommands {
  const lines = packets.filter((line) => !line.startsWith('shallow '));
  const [first = '', offered = ''] = lines[0]?.split('\0') ?? [];
  const capabilities = offered.trim().split(' ');
  const commands = first === 'push-cert' ? signedCommands(packets.slice(packets.indexOf(lines[0] ?? '') + 1)) : lines;
  const oid = (text?: string): string | undefined => (/^0+$/.test(text ?? '') ? undefined : text?.toLowerCase());
  const updates = commands.map((line) => {
    const [, from, to, ref] = COMMAND.exec(line.replace(/\0.*|\n$/s, '')) ?? [];
    if (!ref) throw new Error('a line is not a ref update');
    return { ref, from: oid(from), to: oid(to) };
  });
  return { updates, capabilities };
}

/** A signed push holds its commands between the certificate's first blank line and its last signature. */
function signedCommands(packets: string[]): string[] {
  const certificate = packets.slice(0, -1).join('');
  const [start, end] = [certificate.indexOf('\n\n'), certificate.lastIndexOf('\n-----BEGIN ')];
  const isWhole = packets.indexOf('push-cert-end\n') === packets.length - 1 && !certificate.includes('\0');
  if (!isWhole || start < 0 || end <= start) throw new Error('the push certificate is not whole');
  if (
    certificate
      .slice(end)
      .split('\n')
      .some((line) => COMMAND.test(line))
  )
    throw new Error('a ref update follows the signature');
  return certificate.slice(start + 2, end).split('\n');
}

/**
 * The reply of a server that takes none of the push, which is the only form in which git shows a reason.
 * With no `reason` it reports on no ref, and git says that their state is not known.
 */
export function rejectPush(
  { updates, capabilities }: PushCommands,
  reason: string | undefined,
  explanation: string,
): Buffer {
  const lines = ['unpack ok\n', ...(reason ? updates : []).map(({ ref }) => `ng ${ref} ${reason}\n`)];
  const report = Buffer.concat([...lines.map(packet), FLUSH]);
  if (!capabilities.includes('side-band-64k')) return report;
  return Buffer.concat([...inBand(BANDS.progress, Buffer.from(explanation)), ...inBand(BANDS.data, report), FLUSH]);
}
