import type { Clone } from './config';

/** A branch by its short name, anything else in full. */
export function shortRef(ref: string): string {
  return ref.replace(/^refs\/heads\/(?!refs\/)/, '');
}

/** The full name that a short one has in the clone. */
export function fullRef(clone: Clone, name: string): string | undefined {
  if (name === 'HEAD' || name === '@') return clone.branch && `refs/heads/${clone.branch}`;
  const prefixes = ['', 'refs/', 'refs/heads/', 'refs/tags/', 'refs/remotes/'];
  return prefixes.map((prefix) => prefix + name).find((ref) => clone.refs.has(ref));
}

export function defaultBranchOf(clone: Clone, remote: string): string | undefined {
  const prefix = `refs/remotes/${remote}/`;
  const head = clone.refs.get(`${prefix}HEAD`);
  return head?.startsWith(prefix) && head !== `${prefix}HEAD` ? head.slice(prefix.length) : undefined;
}
