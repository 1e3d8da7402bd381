import parse from 'parse-duration';
import { CwError } from '../diagnostics/error';

const MAX_MS = 10 * 365 * 24 * 3600 * 1000;

/** Milliseconds in `30m`, `2h`, `1h30m` or `7 days`. The parser alone would skip what it does not know. */
export function durationMs(text: string): number {
  const wellFormed = /^(\d+(\.\d+)? ?(s|sec|seconds?|m|min|minutes?|h|hours?|d|days?|w|weeks?) ?)+$/i.test(text);
  const ms = wellFormed ? parse(text) : null;
  if (ms && ms <= MAX_MS) return ms;
  throw new CwError('CW_USAGE', `"${text}" is not a duration`, 'Write it like 30m, 2h or 7d, up to ten years.');
}

/** An ISO time from a date, a date with a time (local unless it says otherwise), or a duration before now. */
export function pastTime(text: string, now = Date.now()): string {
  const daysAgo = ['today', 'yesterday'].indexOf(text.toLowerCase());
  if (daysAgo >= 0) return new Date(new Date(now).setHours(-24 * daysAgo, 0, 0, 0)).toISOString();
  const day = /^\d{4}-\d\d-\d\d/.exec(text)?.[0];
  if (!day) return new Date(now - durationMs(text)).toISOString();
  const time = new Date(text === day ? `${day}T00:00` : text);
  // Date takes 31 February for 3 March.
  if (time.toJSON() && new Date(day).toJSON().startsWith(day)) return time.toISOString();
  throw new CwError('CW_USAGE', `"${text}" is not a time`, 'Write it like 2027-01-31 or 2027-01-31T14:00.');
}
