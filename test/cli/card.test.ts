import { stripVTControlCharacters } from 'node:util';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { describeCard, offeredChoices, shortCommand, shorten } from '../../src/gate/describe';
import { cardScreen } from '../../src/ui/card-screen';
import { sampleCard } from './sample-card';

const screen = (card, columns, rows) =>
  cardScreen({ card, length: 'idle', armed: true, queued: 0 }, { columns, rows }).map(stripVTControlCharacters);

const cardFullOf = (text) =>
  sampleCard({
    launcher: text,
    launcherName: text,
    args: [text, text],
    why: text,
    target: { host: text, repo: text, branches: [text] },
    cwd: text,
    credential: text,
    reason: text,
    facts: [text, text],
    session: text,
    always: text,
  });

test('a card says who asks for what, where, and what each answer covers', () => {
  expect(describeCard(sampleCard(), '10m').map(({ label, text }) => [label, text])).toEqual([
    ['Launcher', 'Claude Code (ai-harness, harness:claude-code)'],
    ['Command', "gh pr create --title 'Release 1.2'"],
    ['Class', 'write: changes remote state (opens a pull request)'],
    ['Target', 'github.com/acme/widgets → main (the default branch)'],
    ['Folder', '/home/me/widgets'],
    ['Credential', 'github.com'],
    ['What happens', 'Notifies the reviewers'],
    ['The agent says:', 'create the release PR'],
    ['Session covers', 'writes to acme/widgets, for 10 minutes'],
    ['Always covers', 'gh pr create in acme/widgets'],
  ]);
});

test('a session and a rule are offered only when the card has them', () => {
  const bare = sampleCard({ session: null, always: null });
  expect(offeredChoices(sampleCard())).toEqual(['deny', 'session', 'always', 'once']);
  expect(offeredChoices(bare)).toEqual(['deny', 'once']);
  expect(screen(bare, 80, 24).at(-1)).toBe('┃ [Esc] Deny   [Enter] Approve Once');
});

test('every field shows control, bidirectional and oversized characters as escapes', () => {
  for (const { text } of describeCard(cardFullOf('a\x1b[2J\r\n\u202e\x9b\ufdfd'))) {
    expect(text).toContain('a\\u{1b}[2J\\u{d}\\n\\u{202e}\\u{9b}\\u{fdfd}');
  }
});

test('shortening keeps both ends and counts what it leaves out', () => {
  expect(shorten('short', 5)).toBe('short');
  expect(shorten(`start${'x'.repeat(992)}end`, 22)).toBe('start[…991 more…]xend');
  expect(shorten('😀'.repeat(100), 15)).toBe('😀😀[…97 more…]😀');
});

test('long arguments cannot hide the flag between them', () => {
  const args = ['api', '-f', 'a'.repeat(5000), '-X', 'DELETE', '-f', 'b'.repeat(5000)];
  expect(shortCommand({ tool: 'gh', args }, 100)).toMatch(/^gh api -f a+\[…\d+ more…\]a+ -X DELETE -f b+\[…/);
});

test('no text pushes a line or a key out of the terminal', () => {
  const unit = fc.constantFrom('x', ' ', '漢', '😀', '\n', '\u0301', 'word ');
  const text = fc.tuple(fc.string({ unit, minLength: 1 }), fc.integer({ min: 1, max: 300 }));
  const size = fc.tuple(fc.integer({ min: 50, max: 140 }), fc.integer({ min: 20, max: 50 }));
  const fits = fc.property(text, size, ([piece, times], [columns, rows]) => {
    const card = cardFullOf(piece.repeat(times));
    const lines = screen(card, columns, rows);
    expect(lines.length).toBeLessThan(rows);
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns);
    for (const { label } of describeCard(card)) expect(lines.some((line) => line.startsWith(`┃ ${label}`))).toBe(true);
    expect(lines.join('\n')).toContain('[Enter] Approve Once');
  });
  fc.assert(fits, { seed: 1, numRuns: 15 });
});

test('a window too short for the card says how much is missing', () => {
  const lines = screen(sampleCard(), 110, 8);
  expect(lines).toHaveLength(7);
  expect(lines[2]).toContain('gh pr create');
  expect(lines[5]).toBe('┃ […6 more lines: enlarge the window…]');
});
