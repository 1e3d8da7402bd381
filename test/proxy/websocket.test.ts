import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Receiver, Sender } from 'ws';
import { FrameMasker } from '../../agent/proxy/websocket';

const VALUE = 'the-real-value';
const masker = () => new FrameMasker([[Buffer.from(VALUE), Buffer.from('cw://A')]]);
const frame = (data: string, opcode: number, fin: boolean) =>
  Buffer.concat(Sender.frame(Buffer.from(data), { opcode, fin }));
const cut = (length: number, places: number[]) => [
  0,
  ...places.map((at) => at % (length + 1)).sort((a, b) => a - b),
  length,
];

test('messages are masked and stay whole, however frames and packets split them', () => {
  const text = fc.array(fc.constantFrom(VALUE, 'the-', 'x', 'y'.repeat(130), 'z'.repeat(66_000)), { maxLength: 5 });
  const places = fc.array(fc.nat(), { maxLength: 6 });
  fc.assert(
    fc.property(
      fc.array(
        fc.tuple(
          text.map((parts) => parts.join('')),
          places,
        ),
        { maxLength: 3 },
      ),
      places,
      (messages, packets) => {
        const frames = messages.flatMap(([message, at]) => {
          const ends = cut(message.length, at);
          return ends
            .slice(1)
            .flatMap((end, index) => [
              frame(message.slice(ends[index], end), index ? 0 : 1, index === at.length),
              frame(VALUE, 9, true),
            ]);
        });
        const stream = Buffer.concat(frames);
        const [received, pings]: string[][] = [[], []];
        const receiver = new Receiver({ allowSynchronousEvents: true });
        receiver.on('message', (data) => received.push(String(data))).on('ping', (data) => pings.push(String(data)));
        const [filter, ends] = [masker(), cut(stream.length, packets)];
        ends.slice(1).forEach((end, index) => receiver.write(filter.write(stream.subarray(ends[index], end))));
        expect(received).toEqual(messages.map(([message]) => message.replaceAll(VALUE, 'cw://A')));
        expect(pings).toEqual(Array(frames.length / 2).fill('*'.repeat(VALUE.length)));
      },
    ),
  );
});

test('a compressed frame is not passed on', () => {
  expect(() => masker().write(Buffer.of(0xc1, 1, 0))).toThrow('cannot be checked');
});
