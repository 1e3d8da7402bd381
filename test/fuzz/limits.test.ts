import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { makeRoom } from '../../agent/gate/room';
import { boundedEntry, boundedTexts } from '../../src/audit/bounded';
import { AuditLog } from '../../src/audit/log';
import { queryAudit } from '../../src/audit/query';
import { steadyNow, wallTime } from '../../src/gate/clock';

const DAY_MS = 24 * 3600_000;
const entry = { launcher: 'a', tool: 'gh', args: [], class: 'read', decision: 'allow', why: '', cwd: '/' };
afterEach(() => void jest.useRealTimers());

test('deadlines pass though the clock is set back, and a sleep counts', () => {
  jest.useFakeTimers({ now: Date.now(), doNotFake: ['performance'] });
  const start = steadyNow();
  jest.setSystemTime(Date.now() - DAY_MS);
  expect((steadyNow() - start) / DAY_MS).toBeCloseTo(0, 1);
  expect(wallTime(steadyNow())).toBe(new Date().toISOString());
  jest.setSystemTime(Date.now() + 2 * DAY_MS);
  expect((steadyNow() - start) / DAY_MS).toBeCloseTo(2, 1);
});

test('a search by time passes over rows from while the clock was behind', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'cw-audit-'));
  const log = new AuditLog(folder);
  for (const year of [2030, 1970, 2030]) log.append({ ...entry, time: `${year}-01-01T00:00:00.000Z` });
  const rows = await queryAudit(folder, { since: '2029' }).finally(() => rmSync(folder, { recursive: true }));
  expect(rows.map(({ seq }) => seq)).toEqual([3, 1]);
});

test('no field of a row is as long as the caller likes', () => {
  const long = 'x'.repeat(1e6);
  const huge = {
    tool: long,
    cwd: long,
    why: long,
    command: [long],
    flags: Array(1e5).fill('a'),
    target: { repo: long },
  };
  expect(JSON.stringify(boundedEntry({ ...entry, ...huge })).length).toBeLessThan(20_000);
  expect(boundedEntry({ ...entry, target: { repo: 'a/b' } })).toEqual({ ...entry, target: { repo: 'a/b' } });
});

test('a text that a card would show is cut, says so, and changes nothing else', () => {
  const { target, ...rest } = boundedTexts({ target: { repo: 'x'.repeat(1e6) }, facts: ['a'], reason: null });
  expect(target.repo).toMatch(/^x{2048}\[… \d+ more characters …\]x{2048}$/);
  expect(rest).toEqual({ facts: ['a'], reason: null });
});

test("a launcher's cards, waiting commands and their size are bounded, and idle cards make way", () => {
  const request = (size = 1) => ({ args: [], call: { env: { A: 'x'.repeat(size) } } });
  const card = (waiting, size) => {
    const latest = { request: request(size) };
    return { latest, waiters: Array(waiting).fill(latest) };
  };
  const busy = Array.from({ length: 49 }, () => card(1));
  const [idle, heavy, crowded] = [card(0), card(0, 9e6), card(500)];
  expect(makeRoom([...busy, idle], request(), undefined)).toEqual([idle]);
  expect(makeRoom([...busy, idle], request(), busy[0])).toEqual([]);
  expect(makeRoom([heavy, idle], request(9e6), undefined)).toHaveLength(1);
  expect(() => makeRoom([...busy, card(1)], request(), undefined)).toThrow('50 requests');
  expect(() => makeRoom([crowded], request(), crowded)).toThrow('500 requests');
  expect(() => makeRoom([card(2, 7e6)], request(7e6), undefined)).toThrow('2 requests');
});
