import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { nextLine, START } from '../../src/audit/chain';
import { AuditLog } from '../../src/audit/log';
import { queryAudit } from '../../src/audit/query';
import { firstSeqOf, segmentPath, segments } from '../../src/audit/segments';
import { rowsAfter } from '../../src/audit/tail';

const CAP = 16_000;
const ROWS = 150;
const key = randomBytes(32);
const root = mkdtempSync(join(tmpdir(), 'cw-audit-'));
const original = join(root, 'original');
const opened = [];

const entry = (number) => ({
  launcher: 'harness:codex',
  kind: 'ai-harness',
  chain: [],
  tool: 'gh',
  args: ['pr', 'view', `${number}`],
  class: 'read',
  decision: 'allow',
  by: 'policy',
  reason: null,
  why: 'a read',
  cwd: '/work/é',
});
const sizeOf = (folder) => segments(folder).reduce((sum, path) => sum + statSync(path).size, 0);
const edit = (path, change) => writeFileSync(path, change(readFileSync(path, 'utf8')));
const add = (log, rows) => Array.from({ length: rows }, (_, number) => log.append(entry(number)));

function open(folder, { isNew = false, locked = false } = {}) {
  const log = new AuditLog(folder, CAP);
  if (!locked) log.open(key, isNew);
  opened.push(log);
  return log;
}

function copy() {
  const folder = mkdtempSync(join(root, 'copy-'));
  cpSync(original, folder, { recursive: true });
  return folder;
}

beforeAll(() => {
  const log = open(original, { isNew: true });
  add(log, ROWS);
  log.close();
});

afterAll(() => {
  for (const log of opened) log.close();
  rmSync(root, { recursive: true });
});

test('it stays under its cap, and what is left verifies and reads newest first', async () => {
  const folder = copy();
  const log = open(folder);
  for (let row = 0; row < 60; row++) {
    log.append(entry(row));
    expect(sizeOf(folder)).toBeLessThanOrEqual(CAP);
  }
  const { rows, rotatedOut } = await log.verify();
  expect(sizeOf(folder)).toBeGreaterThan(CAP / 2);
  expect(rows + rotatedOut).toBe(ROWS + 60);
  expect((await queryAudit(folder, {})).map(({ seq }) => seq)).toEqual(
    Array.from({ length: rows }, (_, back) => ROWS + 60 - back),
  );
});

test('rows that are yet to be exported outlast the cap, and are read on in order', async () => {
  const folder = copy();
  const log = open(folder);
  const { end } = [...batches(folder)].at(-1);
  log.neededAfter = ROWS;
  add(log, 80);
  const unsent = [...batches(folder, end)].flatMap(({ rows }) => rows.map(({ seq }) => seq));
  expect(unsent).toEqual(Array.from({ length: 80 }, (_, index) => ROWS + 1 + index));
  log.neededAfter = Infinity;
  add(log, 20);
  expect(sizeOf(folder)).toBeLessThanOrEqual(CAP);
});

test('a position holds in a copy of the log, and not in a log that was started anew', () => {
  const { end } = [...batches(copy())].at(-1);
  const folder = copy();
  expect(rowsAfter(folder, end)).toBeUndefined();
  const log = open(folder);
  log.setAside();
  log.neededAfter = 0;
  add(log, ROWS + 20);
  expect([...batches(folder, end)].flatMap(({ rows }) => rows)).toHaveLength(ROWS + 20);
});

function* batches(folder, position) {
  for (let batch; (batch = rowsAfter(folder, position)); position = batch.end) yield batch;
}

const withoutLastRow = (text) => text.replace(/.*\n$/, '');
const newest = (files) => files.findLast((path) => statSync(path).size > 0);
const DAMAGE = {
  'an edited row in the oldest file': (files) => edit(files[0], (text) => text.replace('allow', 'deny')),
  'an edited row in a middle file': (files) => edit(files[2], (text) => text.replace('"gh"', '"az"')),
  'an edited last row': (files) => edit(newest(files), (text) => text.replace(/a read(?=.*\n$)/, 'a deed')),
  'a removed first row': (files) => edit(files[0], (text) => text.replace(/.*\n/, '')),
  'a removed row at the end of a file': (files) => edit(files[2], withoutLastRow),
  'a removed last row': (files) => edit(newest(files), withoutLastRow),
  'a truncated middle file': (files) => truncateSync(files[2], statSync(files[2]).size - 20),
  'a truncated last row': (files) => truncateSync(newest(files), statSync(newest(files)).size - 20),
  'swapped rows': (files) => edit(files[1], (text) => text.replace(/(.*\n)(.*\n)/, '$2$1')),
  'a repeated row': (files) => edit(files[1], (text) => text.replace(/.*\n/, '$&$&')),
  'a removed oldest file': (files) => rmSync(files[0]),
  'a removed middle file': (files) => rmSync(files[2]),
  'a removed newest file': (files) => rmSync(newest(files)),
  'the removal of every file': (files) => files.forEach((path) => rmSync(path)),
  'a removed head': (_, folder) => rmSync(join(folder, 'head.json')),
  'a head that says the oldest file was rotated out': (files, folder) => {
    const { seq, hash } = JSON.parse(readFileSync(files[0], 'utf8').trim().split('\n').at(-1));
    edit(join(folder, 'head.json'), (text) => JSON.stringify({ ...JSON.parse(text), after: { seq, hash } }));
    rmSync(files[0]);
  },
  'a whole new chain': (files, folder) => {
    files.forEach((path) => rmSync(path));
    for (let link = START; link.seq < ROWS;) {
      link = nextLine(link, { time: '2027-01-01T00:00:00.000Z', ...entry(0) });
      appendFileSync(segmentPath(folder, 1), link.line);
    }
  },
};

test.each(Object.keys(DAMAGE))(
  'verify finds %s, made while the agent runs or not, and after more rows',
  async (name) => {
    for (const isRunning of [true, false]) {
      const folder = copy();
      const running = isRunning && open(folder);
      DAMAGE[name](segments(folder), folder);
      const log = running || open(folder);
      await expect(log.verify()).rejects.toMatchObject({ code: 'CW_AUDIT_BROKEN' });
      // Enough to rotate all of it out, were it not evidence.
      add(log, 80);
      log.close();
      await expect(open(folder).verify()).rejects.toMatchObject({ code: 'CW_AUDIT_BROKEN' });
    }
  },
);

test('verify names the row and its file', async () => {
  const folder = copy();
  const file = segments(folder)[2];
  edit(file, (text) => text.replace('allow', 'deny'));
  await expect(open(folder).verify()).rejects.toThrow(`row ${firstSeqOf(file)} of ${file.slice(folder.length + 1)}`);
});

test('half a row from a crash, CRLF and a byte order mark are no damage', async () => {
  const folder = copy();
  for (const path of segments(folder)) edit(path, (text) => text && `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  appendFileSync(segments(folder).at(-1), '{"v":1,"seq":151,"ti');
  const log = open(folder);
  add(log, 1);
  const { rows, rotatedOut } = await log.verify();
  expect(rows + rotatedOut).toBe(ROWS + 1);
});

test('rows from while the vault was locked are taken in, and the cap holds again once it opens', async () => {
  const folder = copy();
  const log = open(folder, { locked: true });
  add(log, 80);
  expect(sizeOf(folder)).toBeGreaterThan(CAP);
  log.open(key, false);
  expect(sizeOf(folder)).toBeLessThanOrEqual(CAP);
  const { rows, rotatedOut } = await log.verify();
  expect(rows + rotatedOut).toBe(ROWS + 80);
});

test('a file that a crash kept from being dropped is no damage', async () => {
  const folder = copy();
  const log = open(folder);
  add(log, 20);
  log.close();
  const [oldest] = segments(original);
  cpSync(oldest, segmentPath(folder, firstSeqOf(oldest)), { errorOnExist: true, force: false });
  expect((await open(folder).verify()).rotatedOut).toBeGreaterThanOrEqual(firstSeqOf(oldest));
});

test('rows that come during a check do not fail it', async () => {
  const log = open(copy());
  const check = log.verify();
  add(log, 80);
  const { rows, rotatedOut } = await check;
  expect(rows + rotatedOut).toBe(ROWS);
});
