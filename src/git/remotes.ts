import type { Clone, GitConfig } from './config';

export function remoteNames(config: GitConfig): string[] {
  return [...new Set(config.entries.flatMap(([key]) => /^remote\.(.+)\.url$/s.exec(key)?.[1] ?? []))];
}

/** The remote that git uses when a command names none. */
export function defaultRemote({ config, branch }: Clone, pushes: boolean): string {
  const ofBranch = (name: string): string | undefined => branch && config.last(`branch.${branch}.${name}`);
  const forPush = pushes ? (ofBranch('pushremote') ?? config.last('remote.pushdefault')) : undefined;
  const [only, another] = remoteNames(config);
  return forPush ?? ofBranch('remote') ?? (only !== undefined && another === undefined ? only : 'origin');
}

/** A name may stand for a group of remotes, and versions differ on when the group wins. */
export function remotesNamed(config: GitConfig, name: string): string[] {
  const members = config.all(`remotes.${name}`).flatMap((list) => list.split(/\s+/).filter(Boolean));
  return members.length === 0 || remoteNames(config).includes(name) ? [name, ...members] : members;
}

/** A name that is no remote is itself the address. */
export function fetchUrl(config: GitConfig, remote: string): string {
  const url = urlList(config, remote, 'url')[0] ?? remote;
  return rewrite(config, url, 'insteadof') ?? url;
}

/** A push goes to every one of these. */
export function pushUrls(config: GitConfig, remote: string): string[] {
  const plain = (url: string): string => rewrite(config, url, 'insteadof') ?? url;
  const explicit = urlList(config, remote, 'pushurl');
  if (explicit.length > 0) return explicit.map(plain);
  const configured = urlList(config, remote, 'url');
  const urls = configured.length > 0 ? configured : [remote];
  const rewritten = urls.flatMap((url) => rewrite(config, url, 'pushinsteadof') ?? []);
  return rewritten.length > 0 ? rewritten : urls.map(plain);
}

/** An empty value clears those before it. */
function urlList(config: GitConfig, remote: string, key: 'url' | 'pushurl'): string[] {
  const urls = config.all(`remote.${remote}.${key}`);
  return urls.slice(urls.lastIndexOf('') + 1);
}

/** The longest prefix wins. */
function rewrite(config: GitConfig, url: string, kind: 'insteadof' | 'pushinsteadof'): string | undefined {
  const [best] = config.entries
    .filter(([key, prefix]) => key.startsWith('url.') && key.endsWith(`.${kind}`) && url.startsWith(prefix))
    .sort(([, first], [, second]) => second.length - first.length);
  return best && best[0].slice('url.'.length, -kind.length - 1) + url.slice(best[1].length);
}
