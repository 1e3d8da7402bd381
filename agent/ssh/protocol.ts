import type { Readable } from 'node:stream';
import { blobOf, fingerprintOf, isSignedBy, publicKeyIn } from '../../src/ssh/keys';
import { attempt } from '../../src/diagnostics/error';
import { Reader } from '../../src/ssh/wire';

/** The ssh agent protocol, and OpenSSH's PROTOCOL.agent. */
export const MESSAGE = {
  failure: 5,
  success: 6,
  list: 11,
  listed: 12,
  sign: 13,
  signed: 14,
  add: 17,
  remove: 18,
  removeAll: 19,
  lock: 22,
  addConstrained: 25,
  extension: 27,
} as const;
export const FAILURE = Buffer.of(MESSAGE.failure);
export const SUCCESS = Buffer.of(MESSAGE.success);
export const SESSION_BIND = 'session-bind@openssh.com';

const MAX_MESSAGE_BYTES = 256 << 10;
const USERAUTH_REQUEST = 50;

export async function* messagesOf(stream: Readable): AsyncGenerator<Buffer, undefined> {
  let held = Buffer.alloc(0);
  for await (const chunk of stream) {
    held = Buffer.concat([held, chunk as Buffer]);
    while (held.length >= 4) {
      const end = 4 + held.readUInt32BE();
      if (end > MAX_MESSAGE_BYTES) throw new RangeError('the ssh agent message is too long');
      if (held.length < end) break;
      yield held.subarray(4, end);
      held = held.subarray(end);
    }
  }
}

/** A server's proof that a session is with it. */
export interface Binding {
  hostKey: Buffer;
  /** Of the key itself, also where the host showed a certificate. */
  fingerprint: string;
  session: Buffer;
  /** The connection to the agent is forwarded to that server. */
  forwards: boolean;
  /** As it came, for an agent behind this one. */
  message: Buffer;
}

/** Undefined unless the host's key signed the session. */
export function verifiedBinding(fields: Reader): Binding | undefined {
  const [hostKey, session, signature, forwards] = [fields.bytes(), fields.bytes(), fields.bytes(), fields.byte() !== 0];
  const key = publicKeyIn(hostKey);
  if (!isSignedBy(key, session, signature)) return undefined;
  return { hostKey, fingerprint: fingerprintOf(blobOf(key)), session, forwards, message: fields.taken };
}

export type Purpose =
  | { kind: 'login'; user: string; session: Buffer; hostKey?: Buffer }
  | { kind: 'file'; namespace: string }
  | { kind: 'other' };

/** What a signature over this data would be good for. */
export function purposeOf(data: Buffer): Purpose {
  return attempt(() => readPurpose(new Reader(data), data.toString('latin1', 0, 6) === 'SSHSIG')) ?? { kind: 'other' };
}

function readPurpose(fields: Reader, isFile: boolean): Purpose | undefined {
  if (isFile) {
    fields.take(6);
    const [namespace] = [fields.text(), fields.bytes(), fields.bytes(), fields.bytes()];
    return fields.isDone ? { kind: 'file', namespace } : undefined;
  }
  const [session, type, user, , method] = [fields.bytes(), fields.byte(), fields.text(), fields.text(), fields.text()];
  const [hasSignature] = [fields.byte(), fields.bytes(), fields.bytes()];
  const hostKey = method === 'publickey-hostbound-v00@openssh.com' ? fields.bytes() : undefined;
  const isLogin = type === USERAUTH_REQUEST && hasSignature && (hostKey ?? method === 'publickey') && fields.isDone;
  return isLogin ? { kind: 'login', user, session, hostKey } : undefined;
}
