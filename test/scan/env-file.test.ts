import { expect, test } from '@jest/globals';
import { parse } from 'dotenv';
import fc from 'fast-check';
import { checkedAssignments, parseEnvFile } from '../../src/env/env-file';
import { format } from '../../src/env/formats/dotenv-format';
import { applyEdits } from '../../src/env/text-file';

const pieces = [
  'A=',
  'B = ',
  'export C=',
  'D: ',
  '\n',
  '\n',
  '\r\n',
  '\r',
  ' ',
  '#',
  '"',
  "'",
  '`',
  '\\',
  '\\n',
  'x',
  'é',
  '=',
];
const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => `A=${parts.join('')}`);
const wellFormed = texts.filter((text) => parseEnvFile(text).problems.length === 0);
const RUNS = { numRuns: 5000, seed: 1 };

test('a file that is accepted is read as dotenv reads it', () => {
  const property = fc.property(wellFormed, (text) => {
    expect(Object.fromEntries(parseEnvFile(text).assignments.map(({ key, value }) => [key, value]))).toEqual(
      parse(text),
    );
  });
  fc.assert(property, RUNS);
});

test('writing any spelling of a value in its place changes nothing that dotenv reads', () => {
  const property = fc.property(wellFormed, (text) => {
    const [first] = parseEnvFile(text).assignments;
    const [spelling] = first?.value ? format.spellings(first.value, text.slice(first.start, first.end)) : [];
    if (first && spelling) expect(parse(applyEdits(text, [{ ...first, text: spelling }]))).toEqual(parse(text));
  });
  fc.assert(property, RUNS);
});

test('a huge value is refused by its line', () => {
  const text = `A=1\nB="${'a'.repeat(15e6)}"`;
  expect(() => checkedAssignments('.env', { text, encoding: 'utf8' })).toThrow('line 2: this is too long');
});

test.each([
  ['A=1\nnot an assignment\n', 'line 2: this is not NAME=value'],
  ['\uFEFF# note\r\n\r\nA="open\r\nB="shut"\r\n', 'line 3: the quote that opens the value of A is not closed'],
  ['A="two\nlines"\n=value', 'line 3:'],
  ['A=1\n<<<<<<< HEAD\n', 'line 2:'],
  ['A\0=\0', 'is not UTF-8 text'],
])('%j is refused', (text, message) => {
  expect(() => checkedAssignments('.env', { text, encoding: 'utf8' })).toThrow(message);
});
