import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ValueFinder } from '../../src/secrets/finder';
import { maskText } from '../../src/secrets/mask-text';
import { checkout } from '../rig';

test("the runner's masker does not depend on how output is split (rust-runner/mask/tests)", () => {
  const args = ['test', '--locked', '--package', 'cw-mask'];
  const { status, stdout, stderr } = spawnSync('cargo', args, { cwd: join(checkout, 'rust-runner'), encoding: 'utf8' });
  expect(stdout + stderr).toMatch(/masking_does_not_depend_on_how_output_is_split \.\.\. ok/);
  expect(status).toBe(0);
});

const letters = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom('a', 'b', '\u0100'), minLength, maxLength });

test('the finder agrees with a plain search', () => {
  fc.assert(
    fc.property(
      fc.array(letters(8, 12), { minLength: 1 }),
      fc.array(fc.tuple(fc.nat(), letters(0, 9))),
      (values, parts) => {
        const text = parts.map(([index, noise]) => values[index % values.length] + noise).join('');
        const longestFirst = new RegExp(values.toSorted((one, other) => other.length - one.length).join('|'), 'g');
        expect(new ValueFinder(values.map((value) => ['', value])).replace(text, () => '*')).toBe(
          text.replace(longestFirst, '*'),
        );
      },
    ),
  );
});

function vaultOf(value) {
  const finder = new ValueFinder();
  return { secrets: () => finder, values: () => [['A', value]] };
}

test('a text loses a value in every encoding, at any alignment, also when wrapped', () => {
  const encodings = [
    (text) => Buffer.from(text).toString('base64'),
    (text) => Buffer.from(text).toString('base64url'),
    (text) => Buffer.from(text).toString('base64').replace(/.{10}/g, '$&\r\n'),
    (text) => Buffer.from(text).toString('hex'),
    encodeURIComponent,
    JSON.stringify,
  ];
  const around = fc.stringMatching(/^[a-z]{0,2}$/);
  const values = fc.string({ unit: 'grapheme', minLength: 16 }).filter((value) => !value.includes('\n'));
  fc.assert(
    fc.property(values, around, around, fc.constantFrom(...encodings), (value, before, after, encode) => {
      const masked = maskText(vaultOf(value), encode(before + value + after)).replace(/\r\n/g, '');
      expect(masked).toMatch(/^.{0,5}\[CmdWarden: A\].{0,8}$/);
    }),
  );
});
