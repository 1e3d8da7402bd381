// The kernel's records, as XNU's headers lay them out. They are the same on arm64 and x86-64.
import { environmentOf } from '../environment-entries';
import type { ProcessImage } from '../types';
import { system } from './addon';

/** sys/sysctl.h */
const [CTL_KERN, KERN_MAXPROC, KERN_ARGMAX, KERN_PROC, KERN_PROCARGS2] = [1, 6, 8, 14, 49];
const [KERN_PROC_ALL, KERN_PROC_PID] = [0, 1];
const KINFO_PROC = { size: 648, microseconds: 8, state: 36, pid: 40, name: 243, uid: 420 };
const EPROC = { parent: 560, group: 564, terminal: 572, foreground: 576 };
const [SZOMB, NODEV] = [5, -1];

/** sys/proc_info.h */
const UNIQUE_IDS = { flavor: 17, size: 56, own: 16, parent: 24, version: 32 };
const DESCRIPTORS = { flavor: 1, size: 8, type: 4, socket: 2, most: 16_384 };
const SOCKET = { flavor: 3, size: 792, kind: 256, tcp: 2, unix: 3, path: 282 };
const INTERNET = { farPort: 264, nearPort: 268, flags: 288, farAddress: 296, nearAddress: 312, ipv4: 1 };

/** sys/codesign.h and kern/cs_blobs.h. A text follows a header of eight bytes. */
const [CS_OPS_STATUS, CS_OPS_TEAMID] = [0, 14];
const [CS_VALID, CS_ADHOC, CS_PLATFORM_BINARY] = [0x1, 0x2, 0x400_0000];
const TEAM = { size: 80, text: 8 };

/** As `audit_token_to_euid`, `_pid` and `_pidversion` read it. */
const AUDIT_TOKEN = { uid: 4, pid: 20, version: 28 };

export interface ProcessRecord {
  pid: number;
  /** In microseconds. */
  start: number;
  parent: number;
  group: number;
  uid: number;
  name: string;
  hasTerminal: boolean;
  inForeground: boolean;
}

export interface UniqueIds {
  /** Never used again until the machine restarts. */
  own: bigint;
  /** Still that of the process that started it, after launchd has adopted it. */
  parent: bigint;
  /** Changes with each `exec`. */
  version: number;
}

export interface Endpoint {
  port: number;
  isLoopback: boolean;
}

export type SocketRecord = { path?: string; isIpv4?: boolean; near?: Endpoint; far?: Endpoint };

const textAt = (bytes: Buffer, at: number): string => bytes.toString('utf8', at, bytes.indexOf(0, at));

const kernelLimit = (name: number): number => system().sysctl([CTL_KERN, name], 4)?.readInt32LE(0) ?? 0;

function split(bytes: Buffer | null, size: number): Buffer[] {
  const length = Math.floor((bytes?.length ?? 0) / size);
  return Array.from({ length }, (_, index) => bytes!.subarray(index * size, (index + 1) * size));
}

/** Through sysctl, because `proc_pidinfo` hides root's processes, and `login` is in every terminal's chain. */
function processRecords(which: number[], most: number): ProcessRecord[] {
  return split(system().sysctl([CTL_KERN, KERN_PROC, ...which], most * KINFO_PROC.size), KINFO_PROC.size)
    .filter((record) => record[KINFO_PROC.state] !== SZOMB)
    .map((record) => ({
      pid: record.readInt32LE(KINFO_PROC.pid),
      start: Number(record.readBigInt64LE(0)) * 1e6 + record.readInt32LE(KINFO_PROC.microseconds),
      parent: record.readInt32LE(EPROC.parent),
      group: record.readInt32LE(EPROC.group),
      uid: record.readUInt32LE(KINFO_PROC.uid),
      name: textAt(record, KINFO_PROC.name),
      hasTerminal: record.readInt32LE(EPROC.terminal) !== NODEV,
      inForeground: record.readInt32LE(EPROC.foreground) === record.readInt32LE(EPROC.group),
    }));
}

export const processRecord = (pid: number): ProcessRecord | undefined =>
  pid > 0 ? processRecords([KERN_PROC_PID, pid], 1)[0] : undefined;

export const allProcessRecords = (): ProcessRecord[] =>
  processRecords([KERN_PROC_ALL], kernelLimit(KERN_MAXPROC) + 1).filter(({ pid }) => pid > 0);

export function uniqueIds(pid: number): UniqueIds | undefined {
  const record = system().processInfo(pid, UNIQUE_IDS.flavor, UNIQUE_IDS.size);
  if (!record) return undefined;
  return {
    own: record.readBigUInt64LE(UNIQUE_IDS.own),
    parent: record.readBigUInt64LE(UNIQUE_IDS.parent),
    version: record.readUInt32LE(UNIQUE_IDS.version),
  };
}

/** A count, the path that was started, padding, that many arguments, and the variables unless macOS hides them. */
export function startedWith(pid: number): Pick<ProcessImage, 'argv' | 'env'> & { path?: string } {
  // The kernel refuses a larger buffer, and fills a smaller one with the wrong part.
  const record = system().sysctl([CTL_KERN, KERN_PROCARGS2, pid], kernelLimit(KERN_ARGMAX));
  if (!record || record.length <= 4) return { argv: [], env: {} };
  const [path, ...padded] = record.toString('utf8', 4).split('\0');
  const words = padded.slice(padded.findIndex(Boolean));
  const count = record.readInt32LE(0);
  return { path, argv: words.slice(0, count).filter(Boolean), env: environmentOf(words.slice(count)) };
}

/** `apple` or a team's id. Anyone can sign ad hoc, as Homebrew does, so that names nobody. */
export function signerOf(pid: number): string | undefined {
  const flags = system().signingInfo(pid, CS_OPS_STATUS, 4)?.readUInt32LE(0) ?? 0;
  if (!(flags & CS_VALID)) return undefined;
  if (flags & CS_PLATFORM_BINARY) return 'apple';
  const team = flags & CS_ADHOC ? null : system().signingInfo(pid, CS_OPS_TEAMID, TEAM.size);
  return team ? /^[A-Z\d]{10}$/.exec(textAt(team, TEAM.text))?.[0] : undefined;
}

export function peerToken(fd: number): { uid: number; pid: number; version: number } | undefined {
  const token = system().peerToken(fd);
  if (!token) return undefined;
  const { uid, pid, version } = AUDIT_TOKEN;
  return { uid: token.readUInt32LE(uid), pid: token.readInt32LE(pid), version: token.readUInt32LE(version) };
}

function socketRecord(record: Buffer): SocketRecord {
  const kind = record.readInt32LE(SOCKET.kind);
  if (kind !== SOCKET.tcp) return kind === SOCKET.unix ? { path: textAt(record, SOCKET.path) } : {};
  const isIpv4 = Boolean(record.readUInt8(INTERNET.flags) & INTERNET.ipv4);
  // An IPv4 address is the last four of the sixteen bytes.
  const loopback = isIpv4 ? '7f000001' : '1'.padStart(32, '0');
  const endpoint = (port: number, address: number): Endpoint => ({
    port: record.readUInt16BE(port),
    isLoopback: record.toString('hex', address, address + 16).endsWith(loopback),
  });
  const near = endpoint(INTERNET.nearPort, INTERNET.nearAddress);
  return { isIpv4, near, far: endpoint(INTERNET.farPort, INTERNET.farAddress) };
}

/** Nothing for another user's process. */
export function socketsOf(pid: number): SocketRecord[] {
  const { flavor, size, type, socket, most } = DESCRIPTORS;
  return split(system().processInfo(pid, flavor, size * most), size)
    .filter((descriptor) => descriptor.readUInt32LE(type) === socket)
    .map((descriptor) => system().descriptorInfo(pid, descriptor.readInt32LE(0), SOCKET.flavor, SOCKET.size))
    .flatMap((record) => (record ? socketRecord(record) : []));
}
