// macOS lets no process put anything inheritable on another. So the agent keeps the marks, and a process has the
// mark of any that the kernel still ties it to.
import { system } from './addon';
import { processRecord, uniqueIds } from './records';

const MAX_REMEMBERED = 65_536;

/** By unique id. One that has ended stays, since its orphans still name it. */
const marks = new Map<bigint, { pid: number; mark: number }>();

function remember(id: bigint, pid: number, mark: number): void {
  if (marks.size >= MAX_REMEMBERED) {
    for (const [old, held] of marks) if (uniqueIds(held.pid)?.own !== old) marks.delete(old);
  }
  marks.set(id, { pid, mark });
}

function lowestMark(pid: number, seen: Map<number, number>): number {
  const ids = pid > 1 && !seen.has(pid) ? uniqueIds(pid) : undefined;
  const record = ids && processRecord(pid);
  if (!ids || !record) return seen.get(pid) ?? Infinity;
  const own = Math.min(...[ids.own, ids.parent].map((id) => marks.get(id)?.mark ?? Infinity));
  seen.set(pid, own);
  const ties = [record.parent, record.group, system().sessionOf(pid), system().responsibleFor(pid)];
  // A process cannot have come from a younger one, such as a stranger that got an ended leader's pid.
  const elders = ties.filter((tie) => (processRecord(tie)?.start ?? Infinity) <= record.start);
  const mark = Math.min(own, ...elders.map((tie) => lowestMark(tie, seen)));
  seen.set(pid, mark);
  if (mark < Infinity) remember(ids.own, pid, mark);
  return mark;
}

export function markOf(pid: number): number {
  return marks.size === 0 ? Infinity : lowestMark(pid, new Map());
}

export function setMark(pid: number, mark: number): void {
  const id = uniqueIds(pid)?.own;
  if (id !== undefined) remember(id, pid, Math.min(mark, marks.get(id)?.mark ?? Infinity));
}
