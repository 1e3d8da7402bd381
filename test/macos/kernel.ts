// A stand-in for the addon. It writes the kernel's records field by field, in the order of XNU's headers, so that
// their offsets are worked out here and not copied from the code that reads them.
import { basename } from 'node:path';

const int = (value = 0) => Buffer.from(new Int32Array([value]).buffer);
const long = (value = 0) => Buffer.from(new BigInt64Array([BigInt(value)]).buffer);
const zeros = (size) => Buffer.alloc(size);
const text = (value, size) => Buffer.concat([Buffer.from(value).subarray(0, size - 1)], size);

/** Pads as a C compiler does. A field is aligned to its size, or is `[bytes, alignment]`. */
function struct(...fields) {
  const pad = (bytes, to) => Buffer.concat([bytes], Math.ceil(bytes.length / to) * to);
  const aligned = fields.map((field) => (Array.isArray(field) ? field : [field, field.length]));
  const alignment = Math.max(...aligned.map(([, each]) => each));
  const all = aligned.reduce((before, [bytes, each]) => Buffer.concat([pad(before, each), bytes]), zeros(0));
  return [pad(all, alignment), alignment];
}
const times = (count, make) => Array.from({ length: count }, () => make());
const short = () => zeros(2);

function kinfoProc({ pid, parent, group, uid, start, path, tty, isZombie }) {
  const timeval = (microseconds = 0) => struct(long(Math.floor(microseconds / 1e6)), int(microseconds % 1e6));
  // prettier-ignore
  const externProc = struct(
    timeval(start), long(), long(), int(), Buffer.of(isZombie ? 5 : 2), int(pid), int(), int(), long(), long(),
    ...times(5, int), long(), long(), int(), int(), ...times(3, timeval), ...times(3, long), int(), long(), int(),
    long(), ...times(4, int), [zeros(3), 1], [text(basename(path), 17), 1], long(), long(), short(), short(), long(),
  );
  const pcred = struct([zeros(72), 1], long(), ...times(5, int));
  const ucred = struct(int(), int(uid), short(), ...times(16, int));
  const vmspace = struct(int(), long(), ...times(5, int), ...times(3, long));
  // prettier-ignore
  const eproc = struct(
    long(), long(), pcred, ucred, vmspace, int(parent), int(group), short(), int(tty ? 0x1000_0001 : -1),
    int(tty ? group : 0), long(), [zeros(8), 1], int(), ...times(3, short), int(), [zeros(12), 1], ...times(4, int),
  );
  return struct(externProc, eproc)[0];
}

function socketFdinfo({ path, near = [], far = [] }) {
  const port = ([, number = 0]) => Buffer.of(number >> 8, number, 0, 0);
  const isIpv4 = near[0] !== '::1';
  const address = ([host = '0.0.0.0']) => [
    Buffer.concat([zeros(12), Buffer.from(host === '::1' ? [0, 0, 0, 1] : host.split('.').map(Number))]),
    4,
  ];
  // prettier-ignore
  const [protocol] = path
    ? struct(long(), long(), Buffer.of(0), Buffer.of(1), [text(path, 104), 1])
    : struct(port(far), port(near), long(), int(), int(), Buffer.of(isIpv4 ? 1 : 2), zeros(1), int(), address(far), address(near));
  const buffer = struct(...times(5, int), short(), short());
  // prettier-ignore
  const socketInfo = struct(
    [zeros(136), 8], long(), long(), ...times(3, int), ...times(8, short), int(), buffer, buffer, int(path ? 3 : 2),
    int(), [Buffer.concat([protocol], 528), 8],
  );
  return struct(struct(int(), int(), long(), int(), int()), socketInfo)[0];
}

export const processes = new Map();
let serial = 0;

/** Starts a process, which inherits what it would on macOS. A signer of `apple` also hides its variables. */
export function start(from, path, line = path, more = {}) {
  const pid = more.pid ?? 100 + ++serial;
  const isApp = !from || from.pid === 1;
  const process = {
    pid,
    path,
    argv: Array.isArray(line) ? line : line.split(' '),
    env: { HOME: '/Users/me' },
    uid: globalThis.process.getuid(),
    start: 1_790_000_000_999_990 + ++serial,
    unique: serial,
    version: serial,
    parent: from?.pid ?? 0,
    parentUnique: from?.unique ?? 0,
    group: isApp || more.isJob || more.leadsSession ? pid : from.group,
    session: isApp || more.leadsSession ? pid : from.session,
    responsible: isApp ? pid : from.responsible,
    tty: from?.tty,
    sockets: [],
    ...more,
  };
  processes.set(pid, process);
  return process;
}

export function end({ pid }) {
  processes.delete(pid);
  for (const child of processes.values()) if (child.parent === pid) child.parent = 1;
}

function startedWith({ path, argv, env, signer }) {
  const variables = signer === 'apple' ? [] : Object.entries(env).map((pair) => pair.join('='));
  return Buffer.concat([int(argv.length), Buffer.from([path, '', '', ...argv, ...variables, ''].join('\0'))]);
}

const ARG_MAX = 1024 * 1024;
const of =
  (read) =>
  (pid, ...args) =>
    processes.has(pid) ? (read(processes.get(pid), ...args) ?? null) : null;
const ofOwn = (read) => of((found, ...args) => (found.uid === process.getuid() ? read(found, ...args) : null));
const fitting = (bytes, size) => (bytes?.length > 0 && bytes.length <= size ? bytes : null);

export const addon = {
  /** A descriptor's number stands for its peer's pid. */
  peerToken: of(({ uid, pid, version, versionAtConnect = version }) =>
    Buffer.concat([-1, uid, 20, uid, 20, pid, 100_001, versionAtConnect].map((value) => int(value))),
  ),
  sysctl([, name, ...rest], size) {
    if (name === 6 || name === 8) return int(name === 6 ? 4000 : ARG_MAX);
    if (name === 49) return size > ARG_MAX ? null : ofOwn(startedWith)(rest[0]);
    const listed = [...processes.values()].filter(({ pid }) => rest[0] === 0 || pid === rest[1]);
    return fitting(Buffer.concat(listed.map(kinfoProc)), size);
  },
  processInfo(pid, flavor, size) {
    const ids = ({ unique, parentUnique, version }) =>
      struct([zeros(16), 1], long(unique), long(parentUnique), int(version), int(), long(), long())[0];
    const descriptors = ({ sockets }) =>
      Buffer.concat([int(0), int(1), ...sockets.flatMap((_, at) => [int(at + 3), int(2)])]);
    return fitting({ 17: of(ids), 1: ofOwn(descriptors) }[flavor](pid), size);
  },
  descriptorInfo: ofOwn(({ sockets }, fd, _flavor, size) => fitting(socketFdinfo(sockets[fd - 3]), size)),
  signingInfo: of(({ signer, isAdHoc = !signer, isInvalid }, operation, size) => {
    if (operation === 0) return int((isInvalid ? 0 : 1) | (isAdHoc ? 2 : 0) | (signer === 'apple' ? 0x400_0000 : 0));
    return signer ? Buffer.concat([zeros(8), Buffer.from(signer)], size) : null;
  }),
  executableOf: of(({ path, isDeleted }) => (isDeleted ? null : Buffer.from(path))),
  folderOf: ofOwn(() => '/Users/me/app'),
  sessionOf: (pid) => processes.get(pid)?.session ?? -1,
  responsibleFor: (pid) => processes.get(pid)?.responsible ?? -1,
};
