import type { IncomingMessage } from 'node:http';
import { CwError } from '../../src/diagnostics/error';

/** Above the largest GraphQL call that GitHub takes. */
const MAX_INSPECTED_BYTES = 48 * 1024 * 1024;

/** A read up to this size is kept, so that it can be sent again. */
export const REPEATABLE_BYTES = 1024 * 1024;

/** A request's body, of which the broker can look at the start and still send all. */
export class Body {
  private readonly chunks: Buffer[] = [];
  private size = 0;
  private ended = false;
  private readonly source: AsyncIterator<Buffer, undefined>;

  /** `watch` sees each part before anyone else does, and stops the request by throwing. */
  constructor(
    private readonly incoming: IncomingMessage,
    private readonly watch?: (part: Buffer) => void,
  ) {
    this.source = incoming.iterator({ destroyOnReturn: false }) as AsyncIterator<Buffer, undefined>;
  }

  /** NaN for a body that comes in chunks. */
  get statedLength(): number {
    const { headers } = this.incoming;
    return headers['transfer-encoding'] ? NaN : Number(headers['content-length'] ?? 0);
  }

  /** Reads until it holds `bytes`, or all that there is. Returns what it holds. */
  async peek(bytes: number): Promise<Buffer> {
    while (this.size < bytes && !this.ended) {
      if (this.size > MAX_INSPECTED_BYTES || (bytes === Infinity && this.statedLength > MAX_INSPECTED_BYTES)) {
        throw new CwError(
          'CW_LIMIT',
          `the request is over ${MAX_INSPECTED_BYTES >> 20} MB, too large to check, and was not sent`,
        );
      }
      const { value, done } = await this.source.next();
      if (done) this.ended = true;
      else {
        this.watch?.(value);
        this.chunks.push(value);
        this.size += value.length;
      }
    }
    if (this.chunks.length !== 1) this.chunks.push(Buffer.concat(this.chunks.splice(0)));
    return this.chunks[0] as Buffer;
  }

  async text(): Promise<string> {
    return (await this.peek(Infinity)).toString();
  }

  /** A buffer when all of it fits in `bytes`, so that it can be sent again. Otherwise a stream. */
  async content(bytes: number): Promise<Buffer | AsyncIterable<Buffer>> {
    const start = await this.peek(bytes);
    return this.ended ? start : this.stream(start);
  }

  async discard(): Promise<void> {
    while (!(await this.source.next()).done);
  }

  private async *stream(start: Buffer): AsyncIterable<Buffer> {
    yield start;
    for (let next = await this.source.next(); !next.done; next = await this.source.next()) {
      this.watch?.(next.value);
      yield next.value;
    }
  }
}
