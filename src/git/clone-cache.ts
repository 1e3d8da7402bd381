import { lstatSync, realpathSync, type Stats, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { attempt } from '../diagnostics/error';
import { isWindows } from '../platform/choose';
import { cloneSources } from './clone-sources';
import { askedOnce, type Clone, type GitPlace, readClone } from './config';
import { remoteNames } from './remotes';
import { passedOn } from './run';

interface Kept {
  paths: string[];
  /** Of those paths, from before the clone was read. */
  stamp?: string;
  clone?: Clone;
}

const MAX_KEPT = 32;
/** Two writes within one tick of a file system's clock get the same time. Some count whole seconds. */
const TICK_MS = { fine: 50, coarse: 3000 };
const MAY_BE_MISSING = { throwIfNoEntry: false } as const;

const kept = new Map<string, Kept>();

/**
 * `readClone` for the target of a `read`, which starts no git while all that git would read is unchanged.
 * Of the refs, only each remote's HEAD can be counted on.
 */
export const readCloneCached = askedOnce(cloneUnlessChanged);

async function cloneUnlessChanged(git: string | undefined, place: GitPlace): Promise<Clone | undefined> {
  const variables = passedOn(place.env);
  const isPlain = !place.options?.length && !variables.some(([name]) => /^GIT_(?!CONFIG_)/.test(name));
  const cwd = isPlain && !isWindows && attempt(() => realpathSync.native(place.cwd));
  if (!git || !cwd) return readClone(git, place);

  const key = JSON.stringify([git, cwd, variables]);
  const last = kept.get(key);
  const stamp = last && attempt(() => last.paths.map(stampOf).join());
  if (stamp && stamp === last.stamp) return last.clone;

  const real = { cwd, env: place.env };
  // A place that is seen for the first time, or whose sources could not be told, is tried on its next turn.
  const [clone, sources] = await Promise.all([readClone(git, real), last && cloneSources(git, real)]);
  // A git that failed reads as an empty clone, which must not last.
  const isWhole = clone?.refs.size && clone.config.entries.length === sources?.settingCount;
  const holds = isWhole && isDeepStrictEqual(sources.paths, last?.paths);
  if (kept.size >= MAX_KEPT) kept.clear();
  if (last && !sources) kept.delete(key);
  else kept.set(key, { paths: sources?.paths ?? [], ...(holds && { stamp, clone: withRemoteHeadsOnly(clone) }) });
  return clone;
}

function withRemoteHeadsOnly(clone: Clone): Clone {
  const heads = remoteNames(clone.config).map((name) => `refs/remotes/${name}/HEAD`);
  return { ...clone, refs: new Map([...clone.refs].filter(([ref]) => heads.includes(ref))) };
}

/** Throws for a path that cannot be looked at, or that changed too lately for its next change to show. */
function stampOf(path: string): string {
  const stats = lstatSync(path, MAY_BE_MISSING);
  return describe(stats) + (stats?.isSymbolicLink() ? `>${describe(statSync(path, MAY_BE_MISSING))}` : '');
}

function describe(stats: Stats | undefined): string {
  if (!stats) return '';
  const { dev, ino, uid, mode, size, ctimeMs } = stats;
  if (stats.isDirectory()) return `${dev}:${ino}:${uid}:${mode}`;
  if (Date.now() - ctimeMs < (ctimeMs % 1000 ? TICK_MS.fine : TICK_MS.coarse)) throw new Error('it has just changed');
  return `${dev}:${ino}:${size}:${ctimeMs}`;
}
