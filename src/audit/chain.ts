import { createHmac, hash as digestOf } from 'node:crypto';
import { attempt } from '../diagnostics/error';
import { assertKnownVersion, readJson } from '../home/files';
import type { AuditRow } from './types';

export const AUDIT_VERSION = 1;

/** A place in the chain: the number and hash of a row. */
export interface Link {
  seq: number;
  hash: string;
}

export const START: Link = { seq: 0, hash: '' };
const HASH_FIELD = /,"hash":"([0-9a-f]{64})"\}\r?$/;

function hashOf(previous: string, body: string): string {
  return digestOf('sha256', previous + body);
}

/** A row's hash covers the hash before it and the row's own text up to that field. */
export function nextLine(previous: Link, row: Omit<AuditRow, 'seq'>): Link & { line: string } {
  const seq = previous.seq + 1;
  const body = JSON.stringify({ v: AUDIT_VERSION, seq, ...row }).slice(0, -1);
  const hash = hashOf(previous.hash, body);
  return { seq, hash, line: `${body},"hash":"${hash}"}\n` };
}

export function linkOf(line: string): Link | undefined {
  const seq = /^\{"v":\d+,"seq":(\d+),/.exec(line)?.[1];
  const hash = HASH_FIELD.exec(line)?.[1];
  return seq && hash ? { seq: Number(seq), hash } : undefined;
}

/** The line's link, if the line is the one that comes after `previous`. */
export function follow(previous: Link, line: string): Link | undefined {
  const link = linkOf(line);
  return link?.seq === previous.seq + 1 && link.hash === hashOf(previous.hash, line.replace(HASH_FIELD, ''))
    ? link
    : undefined;
}

/** The last line's link, if each line comes after the one before it. */
export function followAll(previous: Link, lines: string[]): Link | undefined {
  return lines.reduce<Link | undefined>((link, line) => link && follow(link, line), previous);
}

/** The chain's last row, and in `after` the row that the oldest kept one follows. */
export interface Head extends Link {
  after: Link;
}

/** The head says where the chain starts and how far it went, so that removing either end, or rewriting it, shows. */
export function signHead(key: Buffer, { seq, hash, after }: Head): Head & { version: number; mac: string } {
  const mac = createHmac('sha256', key).update(JSON.stringify([seq, hash, after]));
  return { version: AUDIT_VERSION, seq, hash, after, mac: mac.digest('hex') };
}

/** Undefined when it is missing or not authentic. */
export function readHead(path: string, key: Buffer): Head | undefined {
  const head = attempt(() => readJson(path)) as ReturnType<typeof signHead> | undefined;
  if (head) assertKnownVersion(path, head.version, AUDIT_VERSION);
  return head && head.mac === signHead(key, head).mac ? head : undefined;
}
