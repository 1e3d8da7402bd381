import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Masker } from '../../agent/broker/mask';
import { PacketMasker } from '../../agent/broker/packet-mask';
import { inBand, packet, packetLines } from '../../src/git/pkt-line';
import { parsePush, rejectPush } from '../../src/git/receive-pack';

const seeded = { seed: 1, numRuns: 500 };
const FLUSH = Buffer.from('0000');
const oid = fc.oneof(fc.stringMatching(/^[1-9a-f][0-9a-f]{39}$/), fc.constant(undefined));
const update = fc.record({ ref: fc.stringMatching(/^refs\/[\w/.é-]{1,30}$/), from: oid, to: oid });
const updates = fc.array(update, { minLength: 1 });
const cuts = fc.array(fc.nat(40));

const lineOf = ({ from = '0'.repeat(40), to = '0'.repeat(40), ref }) => `${from} ${to} ${ref}`;
const pushOf = (all) =>
  Buffer.concat([...all.map((each, index) => packet(lineOf(each) + (index ? '\n' : '\0 report-status'))), FLUSH]);

function through(masker, bytes, lengths) {
  let at = 0;
  const parts = lengths.map((length) => masker.write(bytes.subarray(at, (at += length))));
  return Buffer.concat([...parts, masker.write(bytes.subarray(at)), masker.end()]);
}

test('a push reads back as it was written, and no part of it passes for the whole', () => {
  const property = fc.property(updates, fc.nat(), fc.uint8Array(), (all, cut, pack) => {
    const bytes = pushOf(all);
    expect(parsePush(Buffer.concat([bytes, pack]))?.updates).toEqual(all);
    expect(parsePush(bytes.subarray(0, cut % bytes.length))).toBeUndefined();
  });
  fc.assert(property, seeded);
});

test('a damaged push is refused, or every update that a server would see is reported', () => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('\0\n 0f')));
  const damage = fc.array(fc.tuple(fc.nat(), byte), { minLength: 1, maxLength: 3 });
  let read = 0;
  const property = fc.property(updates, damage, (all, changes) => {
    const bytes = pushOf(all);
    for (const [at, value] of changes) bytes[at % bytes.length] = value;
    let push;
    try {
      push = parsePush(bytes);
    } catch (error) {
      return void expect(error.message).toMatch(/^a (packet|line) /);
    }
    if (!push) return;
    read++;
    // As receive-pack does: until the first flush, a packet is one command, up to its first NUL.
    let end = 0;
    for (let length; (length = parseInt(bytes.toString('latin1', end, end + 4), 16));) end += length;
    const seen = packetLines(bytes.subarray(0, end)).map((line) => line.split('\0')[0].toLowerCase());
    expect(push.updates.map((each) => lineOf(each).toLowerCase())).toEqual(seen);
  });
  fc.assert(property, { ...seeded, numRuns: 2000 });
  expect(read).toBeGreaterThan(100);
});

test('a rejection names every ref', () => {
  const property = fc.property(updates, (all) => {
    const lines = packetLines(rejectPush(parsePush(pushOf(all)), 'no', 'why'));
    expect(lines).toEqual(['unpack ok', ...all.map(({ ref }) => `ng ${ref} no`)]);
  });
  fc.assert(property, seeded);
});

const letters = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength });
const values = fc.array(letters(3, 6), { minLength: 1, maxLength: 3 });
const searched = (text, all, shown) =>
  text.replace(new RegExp(all.toSorted((one, other) => other.length - one.length).join('|'), 'g'), shown);

test("the broker's masker agrees with a plain search, however its input is split", () => {
  const property = fc.property(values, letters(0, 80), fc.array(fc.nat(8)), (all, text, lengths) => {
    const masker = new Masker(all.map((value) => [Buffer.from(value), Buffer.from('[x]')]));
    expect(String(through(masker, Buffer.from(text), lengths))).toBe(searched(text, all, '[x]'));
  });
  fc.assert(property, seeded);
});

test("a value is masked in git's side bands, wherever the packets and the reads end", () => {
  const pieces = fc.array(fc.tuple(fc.constantFrom(2, 3), letters(1, 8)), { maxLength: 20 });
  const property = fc.property(values, pieces, cuts, (all, sent, lengths) => {
    const bytes = Buffer.concat([...sent.flatMap(([band, text]) => inBand(band, Buffer.from(text))), FLUSH]);
    const masker = new PacketMasker(
      all.map((value) => Buffer.from(value)),
      false,
    );
    const got = packetLines(through(masker, bytes, lengths)).map((line) => [line.charCodeAt(0), line.slice(1)]);
    for (const band of [2, 3]) {
      const joined = (packets) => packets.flatMap(([each, text]) => (each === band ? text : [])).join('');
      expect(joined(got)).toBe(searched(joined(sent), all, (value) => '*'.repeat(value.length)));
    }
  });
  fc.assert(property, seeded);
});

test('bytes that are not packets lose the value, and nothing else', () => {
  const value = Buffer.from('gho_secret');
  const noise = fc.oneof(fc.constantFrom('0000', '0001', '0005', 'ffff', '00'), fc.string());
  const property = fc.property(fc.array(noise), noise, cuts, (before, after, lengths) => {
    const text = `<${before.join('')}${value}${after}`;
    const masked = through(new PacketMasker([value], false), Buffer.from(text), lengths);
    expect(String(masked)).toBe(text.replace(String(value), '**********'));
  });
  fc.assert(property, seeded);
});
