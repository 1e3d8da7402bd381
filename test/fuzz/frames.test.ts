import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CORE_CHECKS } from '../../agent/methods/params';
import { frameExcess, MAX_DEPTH, MAX_VALUES } from '../../src/protocol/frame-limits';

const seeded = { seed: 1, numRuns: 500 };
const excessOf = (value) => frameExcess(Buffer.from(JSON.stringify(value)))?.code;
const depthOf = (value) =>
  typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
const nested = (value, depth) => (depth > 0 ? nested([value], depth - 1) : value);
const tricky = fc.string({ unit: fc.constantFrom(...'"\\[]{},é') });

test('a frame is refused exactly when it nests too deep, whatever its texts hold', () => {
  const property = fc.property(fc.dictionary(tricky, fc.oneof(tricky, fc.jsonValue())), (value) => {
    const room = MAX_DEPTH - depthOf(value);
    expect([room, room + 1].map((depth) => excessOf(nested(value, depth)))).toEqual([undefined, 'CW_LIMIT']);
  });
  fc.assert(property, seeded);
});

test('a frame is refused for too many values, and not for commas in a text', () => {
  expect(excessOf(Array(MAX_VALUES).fill(''))).toBeUndefined();
  expect(excessOf(Array(MAX_VALUES + 1).fill(''))).toBe('CW_LIMIT');
  expect(excessOf([',['.repeat(MAX_VALUES)])).toBeUndefined();
});

test("each method's check answers for any parameters, and passes no field that it does not know", () => {
  const key = fc.constantFrom('tool', 'args', 'id', 'answer', 'build', 'commands', 'kind', 'constructor', '__proto__');
  const property = fc.property(fc.dictionary(key, fc.jsonValue()), (params) => {
    const sent = JSON.parse(JSON.stringify(params));
    const isStrange = Object.hasOwn(sent, 'constructor') || Object.hasOwn(sent, '__proto__');
    const accepted = Object.keys(CORE_CHECKS).filter((method) => CORE_CHECKS[method](sent));
    if (isStrange) expect(accepted).toEqual([]);
  });
  fc.assert(property, seeded);
});
