import { open } from 'node:fs/promises';
import { segments } from '../audit/segments';
import { createQueue } from '../common/queue';

export interface UsageBucket {
  /** Of a quarter of an hour, since every time zone's hours and days begin on one. */
  start: number;
  allowed: number;
  /** A person said yes. */
  asked: number;
  denied: number;
}

interface Counted {
  file: number;
  bytes: number;
  buckets: Map<number, UsageBucket>;
}

const QUARTER_MS = 15 * 60_000;
const BLOCK_BYTES = 64 * 1024;
const TIME_FIELD = '"time":"';
const MINUTE_LENGTH = '2027-01-31T14:00'.length;

/** Parsing takes ten times as long. A quote in a row's own text is escaped, so that text cannot pass for a field. */
function addLines(buckets: Counted['buckets'], lines: string[]): void {
  let [lastMinute, start] = ['', NaN];
  for (const line of lines) {
    const at = line.indexOf(TIME_FIELD) + TIME_FIELD.length;
    const minute = line.slice(at, at + MINUTE_LENGTH);
    if (minute !== lastMinute) start = Math.floor(Date.parse(`${minute}Z`) / QUARTER_MS) * QUARTER_MS;
    lastMinute = minute;
    if (Number.isNaN(start)) continue;
    const bucket = buckets.get(start) ?? { start, allowed: 0, asked: 0, denied: 0 };
    buckets.set(start, bucket);
    bucket[line.includes('"decision":"deny"') ? 'denied' : line.includes('"by":"person"') ? 'asked' : 'allowed']++;
  }
}

/** Counts the audit log's rows over time. Each row is read once, however often it is asked. */
export class UsageCounter {
  private readonly counted = new Map<string, Counted>();
  private readonly inTurn = createQueue();

  /** A quarter of an hour that spans two segments has two buckets. */
  count(folder: string, since: string): Promise<UsageBucket[]> {
    return this.inTurn(() => this.collect(folder, Date.parse(since)));
  }

  private async collect(folder: string, since: number): Promise<UsageBucket[]> {
    const found: UsageBucket[] = [];
    for (const path of segments(folder).reverse()) {
      const buckets = [...(await this.catchUp(path)).values()];
      found.push(...buckets.filter(({ start }) => start >= since));
      if (buckets.some(({ start }) => start < since)) break;
    }
    return found;
  }

  private async catchUp(path: string): Promise<Counted['buckets']> {
    const handle = await open(path);
    try {
      const { ino, size } = await handle.stat();
      const known = this.counted.get(path);
      const counted = known?.file === ino && known.bytes <= size ? known : { file: ino, bytes: 0, buckets: new Map() };
      this.counted.set(path, counted);
      const block = Buffer.allocUnsafeSlow(Math.min(BLOCK_BYTES, size - counted.bytes));
      let rest = '';
      for (let position = counted.bytes; position < size; position += block.length) {
        const { bytesRead } = await handle.read(block, 0, block.length, position);
        const lines = (rest + block.toString('latin1', 0, bytesRead)).split('\n');
        rest = lines.pop() ?? '';
        addLines(counted.buckets, lines);
        counted.bytes = position + bytesRead - rest.length;
      }
      return counted.buckets;
    } finally {
      await handle.close();
    }
  }
}
