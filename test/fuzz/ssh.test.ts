import { generateKeyPairSync } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { messagesOf, purposeOf, verifiedBinding } from '../../agent/ssh/protocol';
import { attempt } from '../../src/diagnostics/error';
import { blobOf, signWith } from '../../src/ssh/keys';
import { Reader, strings, uint32 } from '../../src/ssh/wire';

const SEED = { seed: 1, numRuns: 300 };
const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));

/** The message cut short, lengthened, or with one byte changed. */
const damage = fc.oneof(
  fc.nat().map((at) => (message) => message.subarray(0, at % message.length)),
  bytes.filter(({ length }) => length > 0).map((more) => (message) => Buffer.concat([message, more])),
  fc.tuple(fc.nat(), fc.integer({ min: 1, max: 255 })).map(([at, bits]) => (message) => {
    const changed = Buffer.from(message);
    changed[at % message.length] ^= bits;
    return changed;
  }),
);

async function read(chunks) {
  const messages = [];
  for await (const message of messagesOf(Readable.from(chunks))) messages.push(message);
  return messages;
}

test('messages do not depend on how the stream is split, and half of one is none', async () => {
  const property = fc.asyncProperty(fc.array(bytes), fc.array(fc.nat(200)), bytes, async (messages, cuts, half) => {
    const stream = Buffer.concat([strings(...messages), uint32(half.length + 1), half]);
    const ends = [0, ...cuts.sort((one, other) => one - other), stream.length];
    expect(await read(ends.slice(1).map((end, index) => stream.subarray(ends[index], end)))).toEqual(messages);
  });
  await fc.assert(property, SEED);
});

test('a length past the limit is refused before its message comes', async () => {
  await expect(read([uint32(256 << 10)])).rejects.toThrow('too long');
});

const login = fc.record({ session: bytes, user: fc.string(), hostKey: fc.option(bytes, { nil: undefined }) });
const loginData = ({ session, user, hostKey }) =>
  Buffer.concat([
    strings(session),
    Buffer.of(50),
    strings(user, 'ssh-connection', hostKey ? 'publickey-hostbound-v00@openssh.com' : 'publickey'),
    Buffer.of(1),
    strings('ssh-ed25519', 'key', ...(hostKey ? [hostKey] : [])),
  ]);
const fileData = (namespace) => Buffer.concat([Buffer.from('SSHSIG'), strings(namespace, '', 'sha512', 'hash')]);

test('a login is read as it was written, and no damage makes it pass for a commit', () => {
  const property = fc.property(login, damage, (fields, change) => {
    const data = loginData(fields);
    expect(purposeOf(data)).toEqual({ kind: 'login', ...fields });
    const changed = change(data);
    expect(changed.length === data.length ? ['login', 'other'] : ['other']).toContain(purposeOf(changed).kind);
  });
  fc.assert(property, SEED);
});

test("only the very namespace `git` is a commit's", () => {
  const namespaces = fc.oneof(
    bytes,
    damage.map((change) => change(Buffer.from('git'))),
    fc.constantFrom('git', '\uFEFFgit', 'git\0', 'GIT').map((text) => Buffer.from(text)),
  );
  const property = fc.property(namespaces, (namespace) => {
    expect(purposeOf(fileData(namespace)).namespace === 'git').toBe(namespace.equals(Buffer.from('git')));
  });
  fc.assert(property, SEED);
});

test.each([
  ['ed25519', {}],
  ['ec', { namedCurve: 'P-256' }],
  ['rsa', { modulusLength: 1024 }],
])('no damage to a binding by an %s key proves another host or session', (type, options) => {
  const { privateKey } = generateKeyPairSync(type, options);
  const property = fc.property(bytes, damage, (session, change) => {
    const message = Buffer.concat([
      strings(blobOf(privateKey), session, signWith(privateKey, session, 4)),
      Buffer.of(0),
    ]);
    const { fingerprint } = verifiedBinding(new Reader(message));
    const proved = attempt(() => verifiedBinding(new Reader(change(message))));
    if (proved) expect(proved).toMatchObject({ fingerprint, session });
  });
  fc.assert(property, SEED);
});
