// Fills a world in bulk, without a start of `cw` for each item.
import { appendFileSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { linkOf, nextLine } from '../src/audit/chain';
import { linesOf, segmentPath, segments } from '../src/audit/segments';
import { programText } from '../src/demo/launcher/program';
import type { Api } from '../src/protocol/api';
import { PASSPHRASE, type World } from '../test/rig/world';

export const ROWS_PER_SEGMENT = 16_000;
const MONTH_MS = 30 * 24 * 3600_000;

export const several = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Runs inside the world, as text. */
async function sendEach(): Promise<void> {
  const { connect } = process.getBuiltinModule('node:net');
  const { json, text } = process.getBuiltinModule('node:stream/consumers');
  const [address, method] = process.argv.slice(1);
  for (const params of (await json(process.stdin)) as object[]) {
    const socket = connect(address!);
    socket.write(`${JSON.stringify({ method, params, cwd: process.cwd(), env: process.env })}\n`);
    const answer = await text(socket);
    if (!JSON.parse(answer).result) throw new Error(answer);
  }
}

/** Sends from the terminal what `cw` would send. */
export async function request<Method extends keyof Api>(
  world: World,
  method: Method,
  each: Api[Method]['params'][],
  { run, socket } = world.paths,
): Promise<void> {
  const sender = [process.execPath, '-e', programText(sendEach), basename(socket), method];
  await world.terminal.ok(sender, { cwd: run, input: JSON.stringify(each) });
}

/** Copies of a real row, over a month. In a chain of their own they fail the log's check, so its cap drops none. */
export async function fillLog(world: World, count: number, chain: 'same' | 'own'): Promise<void> {
  await world.terminal.ok('gh pr list && cw agent stop');
  const last = linesOf(readFileSync(segments(world.paths.audit).at(-1)!)).at(-1)!;
  const { v: _version, seq: _seq, hash: _hash, ...row } = JSON.parse(last);
  let link = { ...linkOf(last)!, ...(chain === 'own' && { hash: '' }) };
  for (let first = 0; first < count; first += ROWS_PER_SEGMENT) {
    const path = segmentPath(world.paths.audit, link.seq + 1);
    const lines = several(Math.min(ROWS_PER_SEGMENT, count - first), (index) => {
      const time = new Date(Date.now() - MONTH_MS * (1 - (first + index) / count)).toISOString();
      const next = nextLine(link, { ...row, time, args: ['pr', 'view', `${first + index}`] });
      link = next;
      return next.line;
    });
    appendFileSync(path, lines.join(''));
    world.own(path);
  }
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
}
