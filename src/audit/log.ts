import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { attempt, CwError } from '../diagnostics/error';
import { writeJson } from '../home/files';
import { follow, type Link, linkOf, nextLine, readHead, signHead, START } from './chain';
import { linesNewestFirst, linesOf, segmentPath, segments } from './segments';
import type { AuditEntry } from './types';

const SEGMENT_BYTES = 8 * 1024 * 1024;
/** The head follows the rows at this distance, so that a burst of reads costs one sync. */
const HEAD_DELAY_MS = 1000;
/** A long check must not hold up the shims. */
const ROWS_PER_TURN = 500;

export class AuditLog {
  private last: Link = START;
  private segment: string;
  private key: Buffer | undefined;
  /** What head.json holds, if it is authentic. */
  private head: Link | undefined;
  /** Whether the rows follow from the head. Otherwise the head stays where it is, as the evidence. */
  private isAnchored = false;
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
    if (isNewVault) return this.writeHead();
    const head = (this.head = attempt(() => readHead(this.headPath, key)));
    this.isAnchored = Boolean(head && attempt(() => this.continuesFrom(head)));
    if (head?.seq !== this.last.seq) this.advanceHead();
  }

  /** Rows go on being chained while the vault is locked, and the head takes them in when it opens. */
  close(): void {
    if (this.headTimer) this.advanceHead();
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
    if (this.key) this.headTimer ??= setTimeout(() => this.advanceHead(), HEAD_DELAY_MS).unref();
  }

  /** Returns the number of rows. */
  async verify(): Promise<number> {
    const { head, last: end } = this;
    const broken = (what: string): CwError => new CwError('CW_AUDIT_BROKEN', `in ${this.folder}, ${what}`);
    if (!this.isHeadOnDisk() || !head) throw broken('head.json was changed or removed');
    let reached = START;
    for (const path of segments(this.folder)) {
      for (const line of linesOf(await readFile(path))) {
        // Rows that came during this check may be half written.
        if (reached.seq === end.seq && this.last !== end) break;
        const link = follow(reached, line);
        if (!link || link.seq > end.seq) {
          throw broken(`row ${reached.seq + 1} of ${basename(path)} was changed, removed or added`);
        }
        if ([head, end].some(({ seq, hash }) => link.seq === seq && link.hash !== hash)) {
          throw broken(`the rows up to ${link.seq} were rewritten`);
        }
        reached = link;
        if (link.seq % ROWS_PER_TURN === 0) await yieldToOthers();
      }
    }
    const expected = Math.max(head.seq, end.seq);
    if (reached.seq < expected) throw broken(`the rows after ${reached.seq} were removed; there were ${expected}`);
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

  private isHeadOnDisk(): boolean {
    const found = this.key && readHead(this.headPath, this.key);
    return found !== undefined && found.hash === this.head?.hash;
  }

  /** A head that someone changed is left so. If the disk is full, the next row tries again. */
  private advanceHead(): void {
    clearTimeout(this.headTimer);
    this.headTimer = undefined;
    attempt(() => this.isAnchored && this.isHeadOnDisk() && this.writeHead());
  }

  /** The rows are synced first, so that a power cut cannot leave the head ahead of them. */
  private writeHead(): void {
    if (!this.key) return;
    this.withSegment((fd) => fdatasyncSync(fd));
    writeJson(this.headPath, signHead(this.key, this.last));
    this.head = this.last;
    this.isAnchored = true;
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

  /** A crash can leave half a row. No run was opened for it. A whole row only gets its line ending back. */
  private dropTornRow(): void {
    if (segments(this.folder).length === 0) return;
    this.withSegment((fd, size) => {
      const lastByte = Buffer.from('\n');
      readSync(fd, lastByte, 0, 1, Math.max(size - 1, 0));
      if (lastByte.toString() === '\n') return;
      const bytes = readFileSync(this.segment);
      const rowStart = bytes.lastIndexOf('\n') + 1;
      if (linkOf(bytes.toString('utf8', rowStart))) writeFileSync(fd, '\n');
      else ftruncateSync(fd, rowStart);
    });
  }

  private newestLink(): Link {
    for (const line of linesNewestFirst(this.folder)) {
      const link = linkOf(line);
      if (link) return link;
    }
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
