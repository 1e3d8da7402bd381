import { Readable } from 'node:stream';
import { describe, expect, test } from '@jest/globals';
import { durationMs, pastTime } from '../../src/cli/duration';
import { explainLines } from '../../src/cli/explain-stream';
import { readSecret } from '../../src/cli/input';
import { CwError } from '../../src/diagnostics/error';

const piped = (...chunks) => Readable.from(chunks.map((chunk) => Buffer.from(chunk)));

describe('a piped secret', () => {
  test.each([
    ['pass word', 'pass word'],
    ['pass\n', 'pass'],
    ['\ufeffpass\r\n', 'pass'],
    [' pass \n\n', ' pass \n'],
  ])('%j reads as %j', async (sent, read) => {
    expect(await readSecret(piped(sent))).toBe(read);
  });

  test.each([
    ['empty', '\r\n', 'CW_USAGE'],
    ['UTF-16', [0xff, 0xfe, 0x61, 0], 'CW_USAGE'],
    ['too long', 'x'.repeat(65537), 'CW_LIMIT'],
  ])('is refused when %s', async (_name, sent, code) => {
    await expect(readSecret(piped(sent))).rejects.toMatchObject({ code });
  });
});

describe('times', () => {
  test.each([
    ['30m', 30],
    ['1h30m', 90],
    ['1.5 Hours', 90],
    ['7d', 10080],
  ])('%s is %d minutes', (text, minutes) => {
    expect(durationMs(text)).toBe(minutes * 60_000);
  });

  test.each(['', '30', '0m', '-5m', '1h soon', '5x', '9999w'])('%j is no duration', (text) => {
    expect(() => durationMs(text)).toThrow('is not a duration');
  });

  test('--since takes a while ago, a local day or an exact time', () => {
    expect(pastTime('2h', Date.UTC(2027, 0, 2, 12))).toBe('2027-01-02T10:00:00.000Z');
    expect(pastTime('2027-01-31')).toBe(new Date(2027, 0, 31).toISOString());
    expect(pastTime('2027-01-31T14:00+02:00')).toBe('2027-01-31T12:00:00.000Z');
  });

  test.each(['2027-02-31', '2027-13-01', '2027-01-01T99'])('%s is no time', (text) => {
    expect(() => pastTime(text)).toThrow('is not a time');
  });
});

describe('explain --stdin', () => {
  async function echo(commands) {
    if (commands.some(([tool]) => tool === 'hg')) throw new CwError('CW_USAGE', 'there is no pack for hg');
    return commands.map((command) => ({ command }));
  }

  async function answersTo(input, explain = echo) {
    const answers = [];
    try {
      for await (const answer of explainLines(input, explain)) {
        answers.push(answer.error ? `${answer.line} ${answer.error.code}` : answer.command.join(' '));
      }
    } catch (error) {
      answers.push(`thrown ${error.message}`);
    }
    return answers;
  }

  test('reads a BOM, CRLF, blank lines and a last line without its end, however the bytes arrive', async () => {
    const bytes = [...Buffer.from('\ufeff["git","é"]\r\n\r\n  \n["gh"]')];
    expect(await answersTo(piped(...bytes.map((byte) => [byte])))).toEqual(['git é', 'gh']);
  });

  test('answers each bad line in its place, and fails at the end', async () => {
    const input = piped('["git"]\nnope\n[]\n["git",1]\n["hg"]\n', 'x'.repeat(2 ** 21), '\n["gh"]\n');
    expect(await answersTo(input)).toEqual([
      'git',
      '2 CW_USAGE',
      '3 CW_USAGE',
      '4 CW_USAGE',
      '5 CW_USAGE',
      '6 CW_LIMIT',
      'gh',
      'thrown line 2: the line is not a JSON array of strings',
    ]);
  });

  test('answers a line before the input ends', async () => {
    const input = new Readable({ read() {} });
    input.push('["git"]\n');
    expect((await explainLines(input, echo).next()).value).toEqual({ command: ['git'] });
  });

  test('stops when the agent is lost', async () => {
    const lost = () => Promise.reject(new CwError('CW_NO_AGENT', 'gone'));
    expect(await answersTo(piped('["git"]\n["gh"]\n'), lost)).toEqual(['thrown gone']);
  });
});
