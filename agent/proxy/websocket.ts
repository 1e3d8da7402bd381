import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { CwError } from '../../src/diagnostics/error';
import { disguisedHeaders, filterOf } from '../broker/echoes';
import { Masker, type Replacement } from '../broker/mask';
import { splice } from '../broker/splice';
import type { Masks } from './masks';

// A frame's first two bytes; see RFC 6455, section 5.2.
const FINAL = 0x80;
const CONTROL = 0x08;
const OPCODE = 0x0f;
const LENGTH = 0x7f;
const [SHORT, MEDIUM, LONG] = [125, 126, 127];
const EMPTY = Buffer.alloc(0);

function frame(first: number, payload: Buffer): Buffer[] {
  const { length } = payload;
  if (length <= SHORT) return [Buffer.of(first, length), payload];
  if (length <= 0xffff) return [Buffer.of(first, MEDIUM, length >> 8, length & 0xff), payload];
  const head = Buffer.of(first, LONG, ...Buffer.alloc(8));
  head.writeBigUInt64BE(BigInt(length), 2);
  return [head, payload];
}

/** Undefined until the whole head has come. */
function headOf(bytes: Buffer): { first: number; size: number; length: number } | undefined {
  const [first = 0, second = 0] = bytes;
  const stated = second & LENGTH;
  const size = stated === LONG ? 10 : stated === MEDIUM ? 4 : 2;
  if (bytes.length < size) return undefined;
  const length =
    stated === LONG ? Number(bytes.readBigUInt64BE(2)) : stated === MEDIUM ? bytes.readUInt16BE(2) : stated;
  // No extension was offered, so such a frame would hide its content.
  if (first & ~(FINAL | OPCODE) || second !== stated || (first & CONTROL && length > SHORT))
    throw new Error('the server sent a WebSocket frame that cannot be checked');
  return { first, size, length };
}

/** Masks a server's messages, however they are split. It frames them anew, so that a long one is never held whole. */
export class FrameMasker {
  private readonly messages: Masker;
  private readonly controls: Masker;
  private pending: Buffer = EMPTY;
  /** The data frame that has begun. */
  private open: { isFinal: boolean; left: number } | undefined;
  /** Of the message, until its first fragment has gone. Then 0, for a continuation. */
  private opcode = 0;

  constructor(replacements: Replacement[]) {
    this.messages = new Masker(replacements);
    this.controls = new Masker(replacements.map(([real]) => [real, Buffer.alloc(real.length, '*')]));
  }

  write(chunk: Buffer): Buffer {
    this.pending = this.pending.length > 0 ? Buffer.concat([this.pending, chunk]) : chunk;
    const parts: Buffer[] = [];
    for (let next; (next = this.open ? this.data(this.open) : this.begin());) parts.push(...next);
    return Buffer.concat(parts);
  }

  end(): Buffer {
    return EMPTY;
  }

  private begin(): Buffer[] | undefined {
    const head = headOf(this.pending);
    if (!head) return undefined;
    const { first, size, length } = head;
    if (first & CONTROL) {
      if (this.pending.length < size + length) return undefined;
      return frame(first, this.controls.write(this.take(size + length).subarray(size), true));
    }
    this.take(size);
    this.opcode ||= first & OPCODE;
    this.open = { isFinal: Boolean(first & FINAL), left: length };
    return [];
  }

  private data(open: { isFinal: boolean; left: number }): Buffer[] | undefined {
    if (open.left > 0 && this.pending.length === 0) return undefined;
    const part = this.take(open.left);
    open.left -= part.length;
    if (open.left === 0) this.open = undefined;
    const isLast = open.left === 0 && open.isFinal;
    const shown = this.messages.write(part, isLast);
    if (shown.length === 0 && !isLast) return [];
    const first = (isLast ? FINAL : 0) | this.opcode;
    this.opcode = 0;
    return frame(first, shown);
  }

  private take(length: number): Buffer {
    const taken = this.pending.subarray(0, length);
    this.pending = this.pending.subarray(taken.length);
    return taken;
  }
}

/** Joins the client to a server that has agreed to a WebSocket. */
export function joinWebSocket(client: Socket, answer: IncomingMessage, masks: Masks | undefined): void {
  const server = answer.socket.setTimeout(0);
  if (masks && answer.headers['sec-websocket-extensions']) {
    server.destroy();
    throw new CwError('CW_UPSTREAM', 'the server chose a WebSocket extension, whose messages cannot be checked');
  }
  const headers = { ...disguisedHeaders(answer, masks?.disguises ?? []), connection: 'Upgrade', upgrade: 'websocket' };
  const lines = Object.entries(headers).flatMap(([name, value]) => [value].flat().map((one) => `${name}: ${one}\r\n`));
  client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`, 'latin1');
  const filters = masks ? [filterOf(new FrameMasker(masks.replacements))] : [];
  splice(client, server, filters);
}
