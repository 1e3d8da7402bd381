import { createHmac } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { attempt } from '../diagnostics/error';
import { readText, writeDurably } from '../home/files';
import { keyOf, type NamedSecret } from './types';

const WRITE_EVERY_MS = 60_000;
const MAX_STALE_LINES = 1000;
/** The format's version, a keyed hash of the secret's name, and the time. */
const LINE = /^1 ([\w-]{22}) (\d{13})$/gm;

const lineOf = ([tag, time]: [string, number]): string => `1 ${tag} ${time}\n`;

/** When each secret was last used, beside the vault so that a release does not rewrite that. It grants nothing. */
export class LastUse {
  private readonly recent = new Map<string, { used: number; written: number }>();

  constructor(
    private readonly path: string,
    private readonly key: Buffer,
  ) {}

  mark(secret: NamedSecret): void {
    const [tag, now] = [this.tagOf(secret), Date.now()];
    const written = this.recent.get(tag)?.written ?? 0;
    const isDue = now - written >= WRITE_EVERY_MS;
    if (isDue) attempt(() => appendFileSync(this.path, lineOf([tag, now]), { mode: 0o600 }));
    this.recent.set(tag, { used: now, written: isDue ? now : written });
  }

  /** In the order of `secrets`. */
  of(secrets: readonly NamedSecret[]): (string | null)[] {
    const lines = [...(attempt(() => readText(this.path)) ?? '').matchAll(LINE)];
    const times = new Map(lines.map(([, tag = '', time]) => [tag, Number(time)]));
    if (lines.length > times.size + MAX_STALE_LINES)
      attempt(() => writeDurably(this.path, [...times].map(lineOf).join('')));
    return secrets.map((secret) => {
      const tag = this.tagOf(secret);
      const time = this.recent.get(tag)?.used ?? times.get(tag);
      return time === undefined ? null : new Date(time).toISOString();
    });
  }

  private tagOf(secret: NamedSecret): string {
    return createHmac('sha256', this.key)
      .update(keyOf(secret) + secret.createdAt)
      .digest('base64url')
      .slice(0, 22);
  }
}
