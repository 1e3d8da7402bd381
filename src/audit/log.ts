import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { attempt, CwError } from '../diagnostics/error';
import { writeJson } from '../home/files';
import { follow, type Link, linkOf, nextLine, readHead, signHead, START } from './chain';
import { linesNewestFirst, segmentPath, segments } from './segments';
import type { AuditEntry } from './types';

const SEGMENT_BYTES = 8 * 1024 * 1024;
/** The head follows the rows at this distance, so that a burst of reads costs one sync. */
const HEAD_DELAY_MS = 1000;
/** Follows from no row, so a chain that goes on from here never verifies. */
const HEAD_LOST = 'the head was lost';

export class AuditLog {
  private last: Link = START;
  private segment: string;
  private key: Buffer | undefined;
  private headTimer: NodeJS.Timeout | undefined;

  constructor(private readonly folder: string) {
    this.segment = segments(folder).at(-1) ?? segmentPath(folder, 1);
    attempt(() => {
      this.dropTornRow();
      this.last = this.newestLink();
    });
  }

  /** Starts to authenticate the head. Rows past the old head are accepted only if they follow from it. */
  open(key: Buffer, isNewVault: boolean): void {
    this.key = key;
    const head = isNewVault ? this.last : readHead(this.headPath, key);
    if (!head) this.last = { seq: this.last.seq, hash: HEAD_LOST };
    else if (!this.continuesFrom(head)) this.last = head;
    if (isNewVault) this.writeHead();
  }

  /** Rows go on being chained while the vault is locked, and the head takes them in when it opens. */
  close(): void {
    if (this.headTimer) attempt(() => this.writeHead());
    this.key = undefined;
  }

  /** Throws when the row cannot be written, and then leaves no part of it. */
  append(entry: AuditEntry): void {
    const { line, ...link } = nextLine(this.last, { time: new Date().toISOString(), ...entry });
    this.withSegment((fd, size) => {
      try {
        writeFileSync(fd, line);
        if (entry.class !== 'read' && entry.class !== 'local') fdatasyncSync(fd);
      } catch (error) {
        ftruncateSync(fd, size);
        throw error;
      }
      if (size < SEGMENT_BYTES) return;
      fdatasyncSync(fd);
      this.segment = segmentPath(this.folder, link.seq + 1);
    });
    this.last = link;
    if (this.key) this.headTimer ??= setTimeout(() => attempt(() => this.writeHead()), HEAD_DELAY_MS).unref();
  }

  /** Returns the number of rows. */
  async verify(): Promise<number> {
    const end = this.last;
    const broken = (what: string): CwError => new CwError('CW_AUDIT_BROKEN', `in ${this.folder}, ${what}`);
    if (!this.key || !readHead(this.headPath, this.key)) throw broken('head.json was changed or removed');
    let reached = START;
    for (const path of segments(this.folder)) {
      for (const line of (await readFile(path, 'utf8')).split('\n').filter(Boolean)) {
        const link = follow(reached, line);
        if (!link || link.seq > this.last.seq) {
          throw broken(`row ${reached.seq + 1} of ${basename(path)} was changed, removed or added`);
        }
        if (link.seq === end.seq && link.hash !== end.hash) throw broken('the rows were rewritten');
        reached = link;
      }
    }
    if (reached.seq < end.seq) throw broken(`the rows after ${reached.seq} were removed; there were ${end.seq}`);
    return reached.seq;
  }

  /** Moves a broken log out of the way and starts a new chain. Returns where it went. */
  setAside(): string {
    const aside = `${this.folder}-broken-${Date.now()}`;
    attempt(() => renameSync(this.folder, aside));
    this.last = START;
    this.segment = segmentPath(this.folder, 1);
    this.writeHead();
    return aside;
  }

  private get headPath(): string {
    return join(this.folder, 'head.json');
  }

  /** The rows are synced first, so that a power cut cannot leave the head ahead of them. */
  private writeHead(): void {
    clearTimeout(this.headTimer);
    this.headTimer = undefined;
    if (!this.key) return;
    this.withSegment((fd) => fdatasyncSync(fd));
    writeJson(this.headPath, signHead(this.key, this.last));
  }

  /** Opened by name each time: a descriptor kept open would go on writing to a file that someone had removed. */
  private withSegment(action: (fd: number, size: number) => void): void {
    const open = (): number => openSync(this.segment, 'a+', 0o600);
    const fd = attempt(open) ?? (mkdirSync(this.folder, { recursive: true, mode: 0o700 }), open());
    try {
      action(fd, fstatSync(fd).size);
    } finally {
      closeSync(fd);
    }
  }

  /** A crash can leave half a row. No run was opened for it. */
  private dropTornRow(): void {
    if (segments(this.folder).length === 0) return;
    this.withSegment((fd, size) => {
      const tail = Buffer.alloc(Math.min(size, 256 * 1024));
      readSync(fd, tail, 0, tail.length, size - tail.length);
      const torn = tail.length - (tail.lastIndexOf('\n') + 1);
      if (torn > 0) ftruncateSync(fd, size - torn);
    });
  }

  private newestLink(): Link {
    for (const line of linesNewestFirst(this.folder)) return linkOf(line) ?? START;
    return START;
  }

  private continuesFrom(head: Link): boolean {
    const after: string[] = [];
    for (const line of linesNewestFirst(this.folder)) {
      if ((linkOf(line)?.seq ?? 0) <= head.seq) break;
      after.push(line);
    }
    const reached = after.reduceRight<Link | undefined>((link, line) => link && follow(link, line), head);
    return reached?.hash === this.last.hash;
  }
}
