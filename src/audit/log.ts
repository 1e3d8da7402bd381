import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { attempt, CwError } from '../diagnostics/error';
import { writeJson } from '../home/files';
import { follow, followAll, type Head, type Link, linkOf, nextLine, readHead, signHead, START } from './chain';
import { firstSeqOf, linesNewestFirst, linesOf, segmentPath, segments, segmentsOver } from './segments';
import type { AuditEntry, Verified } from './types';

const CAP_BYTES = 64 * 1024 * 1024;
const SEGMENTS_IN_CAP = 8;
/** The head follows the rows at this distance, so that a burst of reads costs one sync. */
const HEAD_DELAY_MS = 1000;
/** A long check must not hold up the shims. */
const ROWS_PER_TURN = 500;

export class AuditLog {
  /** Rows after this one are yet to be exported, so rotation keeps them whatever the cap. */
  neededAfter = Infinity;
  private last: Link = START;
  private segment: string;
  private key: Buffer | undefined;
  /** What head.json holds, if it is authentic. */
  private head: Head | undefined;
  /** Whether the rows follow from the head. Otherwise the head stays where it is, as the evidence. */
  private isAnchored = false;
  private headTimer: NodeJS.Timeout | undefined;
  private checksUnderWay = 0;
  private readonly segmentBytes: number;

  constructor(
    private readonly folder: string,
    private readonly capBytes = CAP_BYTES,
  ) {
    this.segmentBytes = capBytes / SEGMENTS_IN_CAP;
    this.segment = segments(folder).at(-1) ?? segmentPath(folder, 1);
    attempt(() => {
      this.dropTornRow();
      this.last = this.newestLink();
    });
  }

  /** Starts to authenticate the head. Rows past the old head are accepted only if they follow from it. */
  open(key: Buffer, isNewVault: boolean): void {
    this.key = key;
    if (isNewVault) return this.writeHead(START);
    const head = (this.head = attempt(() => readHead(this.headPath, key)));
    this.isAnchored = Boolean(head && attempt(() => this.continuesFrom(head)));
    if (head?.seq !== this.last.seq) this.advanceHead();
    attempt(() => this.dropOldest());
  }

  /** Rows go on being chained while the vault is locked, and the head takes them in when it opens. */
  close(): void {
    if (this.headTimer) this.advanceHead();
    this.key = undefined;
  }

  /** Throws when the row cannot be written, and then leaves no part of it. */
  append(entry: AuditEntry): void {
    const { line, ...link } = nextLine(this.last, { time: new Date().toISOString(), ...entry });
    const isFull = this.withSegment((fd, size) => {
      const isLastRow = size + Buffer.byteLength(line) >= this.segmentBytes;
      try {
        writeFileSync(fd, line);
        if (isLastRow || (entry.class !== 'read' && entry.class !== 'local')) fdatasyncSync(fd);
      } catch (error) {
        truncateSync(this.segment, size);
        throw error;
      }
      return isLastRow;
    });
    this.last = link;
    if (isFull) {
      this.segment = segmentPath(this.folder, link.seq + 1);
      attempt(() => this.dropOldest());
    }
    if (this.key) this.headTimer ??= setTimeout(() => this.advanceHead(), HEAD_DELAY_MS).unref();
  }

  /** Fails with CW_AUDIT_BROKEN, naming the first bad row. */
  verify(): Promise<Verified> {
    this.checksUnderWay++;
    return this.checkRows().finally(() => this.checksUnderWay--);
  }

  private async checkRows(): Promise<Verified> {
    const { head, last: end } = this;
    const broken = (what: string): CwError => new CwError('CW_AUDIT_BROKEN', `in ${this.folder}, ${what}`);
    if (!this.isHeadOnDisk() || !head) throw broken('head.json was changed or removed');
    let reached = head.after;
    for (const path of segments(this.folder).filter((each) => firstSeqOf(each) > head.after.seq)) {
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
    return { rows: reached.seq - head.after.seq, rotatedOut: head.after.seq };
  }

  /** Moves a broken log out of the way and starts a new chain. Returns where it went. */
  setAside(): string {
    const aside = `${this.folder}-broken-${Date.now()}`;
    attempt(() => renameSync(this.folder, aside));
    this.last = START;
    this.segment = segmentPath(this.folder, 1);
    this.writeHead(START);
    return aside;
  }

  private get headPath(): string {
    return join(this.folder, 'head.json');
  }

  private isHeadOnDisk(): boolean {
    const found = this.key && readHead(this.headPath, this.key);
    return found !== undefined && found.hash === this.head?.hash && found.after.seq === this.head.after.seq;
  }

  /** A head that someone changed is left so. If the disk is full, the next row tries again. */
  private advanceHead(): void {
    clearTimeout(this.headTimer);
    this.headTimer = undefined;
    attempt(() => this.isAnchored && this.isHeadOnDisk() && this.writeHead());
  }

  /** Leaves room under the cap for one more segment. The head moves first, so a crash leaves only a spare file. */
  private dropOldest(): void {
    if (this.checksUnderWay > 0 || !this.isAnchored || !this.head || !this.isHeadOnDisk()) return;
    const all = segments(this.folder);
    const dropped = segmentsOver(this.capBytes - this.segmentBytes, all).filter(
      (_, index) => firstSeqOf(all[index + 1]!) <= this.neededAfter + 1,
    );
    if (dropped.length === 0) return;
    let { after } = this.head;
    for (const path of dropped.filter((each) => firstSeqOf(each) > after.seq)) {
      const end = followAll(after, linesOf(readFileSync(path)));
      // Rows that were changed are evidence, and stay until a person sets them aside.
      if (!end) return;
      after = end;
    }
    this.writeHead(after);
    for (const path of dropped) rmSync(path);
  }

  /** The rows are synced first, so that a power cut cannot leave the head ahead of them. */
  private writeHead(after = this.head?.after ?? START): void {
    if (!this.key) return;
    this.withSegment((fd) => fdatasyncSync(fd));
    const head = signHead(this.key, { ...this.last, after });
    writeJson(this.headPath, head);
    this.head = head;
    this.isAnchored = true;
  }

  /** Opened by name each time: a descriptor kept open would go on writing to a file that someone had removed. */
  private withSegment<T>(action: (fd: number, size: number) => T): T {
    const open = (): number => openSync(this.segment, 'a+', 0o600);
    const fd = attempt(open) ?? (mkdirSync(this.folder, { recursive: true, mode: 0o700 }), open());
    try {
      return action(fd, fstatSync(fd).size);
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
      else truncateSync(this.segment, rowStart);
    });
  }

  private newestLink(): Link {
    for (const line of linesNewestFirst(this.folder)) {
      const link = linkOf(line);
      if (link) return link;
    }
    return START;
  }

  /** Row by row from the newest, since there may be too many to hold. */
  private continuesFrom(head: Link): boolean {
    let newer: string | undefined;
    for (const line of linesNewestFirst(this.folder)) {
      const link = linkOf(line);
      if (!link || link.seq <= head.seq) break;
      if (newer === undefined ? link.hash !== this.last.hash : !follow(link, newer)) return false;
      newer = line;
    }
    return newer === undefined ? head.hash === this.last.hash : follow(head, newer) !== undefined;
  }
}
