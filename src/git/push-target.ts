import type { Clone, GitPlace } from './config';
import { fullRef, shortRef } from './refs';
import { defaultRemote, remotesNamed } from './remotes';

export interface PushRequest {
  remote?: string;
  refspecs: string[];
  /** Long names of the flags in effect. */
  flags: Set<string>;
  /** The value of `--recurse-submodules`. */
  submodules?: string;
}

export interface PushUpdate {
  remote: string;
  /** As typed or configured. Empty for a deletion. */
  source: string;
  ref: string;
}

export interface PlannedPush {
  place: GitPlace;
  clone: Clone;
  plan: PushPlan;
}

export interface PushPlan {
  /** Those that name one ref, not a pattern. */
  updates: PushUpdate[];
  remotes: string[];
  /** The remote refs that may change, as in `Target`. */
  branches: string[];
  /** The config key that makes it force, delete or mirror. */
  forcedBy?: string;
  pushesSubmodules: boolean;
}

interface Refspec {
  source: string;
  destination?: string;
  /** The config key that it came from, if it forces or deletes. */
  forcedBy?: string;
}

const ALL_BRANCHES: Refspec = { source: 'refs/heads/*' };
const ALL_TAGS: Refspec = { source: 'refs/tags/*' };

/** Works out what `git push` sends where, without asking the remote. */
export function planPush(clone: Clone, request: PushRequest): PushPlan {
  const remotes = remotesNamed(clone.config, request.remote ?? defaultRemote(clone, true));
  const updates = remotes.flatMap((remote) =>
    refspecsFor(clone, remote, request).map((refspec) => ({ remote, refspec })),
  );
  return {
    updates: updates.flatMap(({ remote, refspec }) => {
      const [ref = '*'] = destinations(clone, remote, refspec);
      return ref.includes('*') ? [] : [{ remote, source: refspec.source, ref }];
    }),
    remotes,
    branches: [
      ...new Set(updates.flatMap(({ remote, refspec }) => destinations(clone, remote, refspec)).map(shortRef)),
    ],
    forcedBy: updates.find(({ refspec }) => refspec.forcedBy)?.refspec.forcedBy,
    pushesSubmodules: pushesSubmodules(clone, request),
  };
}

function refspecsFor(clone: Clone, remote: string, { refspecs, flags }: PushRequest): Refspec[] {
  const { config } = clone;
  const mirrorKey = `remote.${remote}.mirror`;
  if (config.isTrue(mirrorKey)) return [{ source: 'refs/*', forcedBy: mirrorKey }];
  if (flags.has('mirror')) return [{ source: 'refs/*' }];

  const key = `remote.${remote}.push`;
  const configured = config
    .all(key)
    .map((text) => ({ ...parseRefspec(text), ...(/^(\+|:.|0{40,}:)/s.test(text) && { forcedBy: key }) }));
  const typed = refspecs.flatMap((text, index): Refspec[] => {
    if (text === 'tag' && index + 1 < refspecs.length) return [];
    const name = refspecs[index - 1] === 'tag' ? `refs/tags/${text}` : text;
    return flags.has('delete') ? [{ source: '', destination: name }] : mapped(clone, parseRefspec(name), configured);
  });
  const chosen = [...typed, ...(flags.has('all') ? [ALL_BRANCHES] : []), ...(flags.has('tags') ? [ALL_TAGS] : [])];
  const implied = configured.length > 0 ? configured : [defaultRefspec(clone)];
  const followsTags = flags.has('follow-tags') || config.isTrue('push.followtags');
  return [...(chosen.length > 0 ? chosen : implied), ...(followsTags ? [ALL_TAGS] : [])];
}

function parseRefspec(text: string): Refspec {
  const plain = text.replace(/^\+/, '');
  if (plain === ':') return ALL_BRANCHES;
  const colon = plain.lastIndexOf(':');
  return colon < 0 ? { source: plain } : { source: plain.slice(0, colon), destination: plain.slice(colon + 1) };
}

/** A refspec with no destination takes one from the remote's own refspecs, force included, or from the upstream. */
function mapped(clone: Clone, refspec: Refspec, configured: Refspec[]): Refspec[] {
  const isHead = refspec.source === 'HEAD' || refspec.source === '@';
  const source = refspec.destination === undefined && !isHead ? fullRef(clone, refspec.source) : undefined;
  if (!source) return [refspec];
  for (const { source: pattern, destination, forcedBy } of configured) {
    const [before = '', after] = pattern.split('*');
    const matches = after === undefined ? pattern === source : source.startsWith(before) && source.endsWith(after);
    if (!matches || destination === undefined) continue;
    const middle = source.slice(before.length, source.length - (after?.length ?? 0));
    return [{ source, destination: destination.replace('*', () => middle), forcedBy }];
  }
  return [{ source, destination: source.startsWith('refs/heads/') ? upstreamOf(clone, shortRef(source)) : undefined }];
}

function defaultRefspec(clone: Clone): Refspec {
  if (clone.config.last('push.default') === 'matching' || clone.branch === undefined) return ALL_BRANCHES;
  return { source: 'HEAD', destination: upstreamOf(clone, clone.branch) };
}

function upstreamOf({ config }: Clone, branch: string): string | undefined {
  const followsUpstream = /^(upstream|tracking)$/.test(config.last('push.default') ?? '');
  return followsUpstream ? config.last(`branch.${branch}.merge`) : undefined;
}

function destinations(clone: Clone, remote: string, { source, destination }: Refspec): string[] {
  if (source.startsWith('^')) return [];
  const local = fullRef(clone, source);
  const unresolved = source === 'HEAD' || source === '@' ? '*' : source;
  const name = destination ?? (local && clone.refs.get(local)) ?? unresolved;
  // A pattern that is not confined to one kind of ref can reach any branch.
  if (name.includes('*') && !/^refs\/[^*/]+\//.test(name))
    return name === '*' && source !== '*' ? ['*'] : ['*', 'refs/*'];
  if (name.startsWith('refs/')) return [name];
  if (/^(heads|tags)\//.test(name)) return [`refs/${name}`, name];
  // The remote decides whether a short name is a branch or a tag.
  const isBranch = clone.refs.has(`refs/remotes/${remote}/${name}`) || clone.refs.has(`refs/heads/${name}`);
  const mayBeTag =
    clone.refs.has(`refs/tags/${name}`) || local?.startsWith('refs/tags/') || (source === '' && !isBranch);
  return mayBeTag ? [name, `refs/tags/${name}`] : [name];
}

function pushesSubmodules({ config }: Clone, request: PushRequest): boolean {
  const configured = config.last('push.recursesubmodules') ?? (config.isTrue('submodule.recurse') ? 'on-demand' : '');
  const hasSubmodules = config.entries.some(([key]) => /^submodule\..+\.url$/s.test(key));
  return hasSubmodules && /^(on-demand|only)$/.test(request.submodules ?? configured);
}
