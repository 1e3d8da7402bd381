import { createHash } from 'node:crypto';
import type { GitPlace } from './config';
import { runGit } from './run';

const TIMEOUT_MS = 60_000;

/**
 * Whether `to` provably descends from `from`. The clone is the caller's, and git trusts an object's name, so the
 * commits that git names are hashed again and followed here.
 */
export async function isFastForward(git: string, place: GitPlace, from: string, to: string): Promise<boolean> {
  const options = { ...place, timeoutMs: TIMEOUT_MS };
  const graph = await runGit(git, ['rev-list', '--parents', '--ancestry-path', `${from}..${to}`, '--'], options);
  const input = shortestLine(graph.stdout.toString('latin1'), from, to).join('\n');
  const { stdout } = await runGit(git, ['cat-file', '--batch'], { ...options, input });

  const parents = new Map<string, string[]>();
  for (let at = 0; at < stdout.length;) {
    const headerEnd = stdout.indexOf('\n', at);
    const size = Number(/ commit (\d+)$/.exec(stdout.toString('latin1', at, headerEnd))?.[1] ?? NaN);
    if (Number.isNaN(size)) break;
    const commit = stdout.subarray(headerEnd + 1, headerEnd + 1 + size);
    const name = createHash(to.length === 40 ? 'sha1' : 'sha256')
      .update(`commit ${size}\0`)
      .update(commit)
      .digest('hex');
    const listed = /^tree \w+\n((?:parent \w+\n)*)/.exec(commit.toString('latin1'))?.[1] ?? '';
    parents.set(name, listed.split(/parent |\n/).filter(Boolean));
    at = headerEnd + size + 2;
  }
  const reached = new Set([to]);
  for (const commit of reached) for (const parent of parents.get(commit) ?? []) reached.add(parent);
  return reached.has(from);
}

/** The fewest commits that lead from `to` down to `from`, so that a push of a long history has few to read. */
function shortestLine(revList: string, from: string, to: string): string[] {
  const parents = new Map(revList.split('\n').map((line) => [line.slice(0, to.length), line.split(' ').slice(1)]));
  const childOf = new Map<string, string | undefined>([[to, undefined]]);
  for (const commit of childOf.keys()) {
    for (const parent of parents.get(commit) ?? []) if (!childOf.has(parent)) childOf.set(parent, commit);
  }
  const line: string[] = [];
  for (let commit = childOf.get(from); commit; commit = childOf.get(commit)) line.push(commit);
  return line;
}
