import { posix } from 'node:path';
import { attempt } from '../diagnostics/error';

export interface RemoteAddress {
  host: string;
  repo: string;
}

const DEFAULT_PORTS: Record<string, string> = { 'ssh:': '22', 'git:': '9418' };
const SCHEME = /^(https?|ftps?|git|ssh|git\+ssh|ssh\+git):\/\//i;
/** `[user@]host:path`, with no slash before the colon. Two colons name a remote helper instead. */
const SCP_STYLE = /^((?:[^/:]*@)?(?:\[[^\]/]+\]|[^/:@]{2,})):(?!:|\/\/)(.*)$/s;
/** GitHub's name for ssh over port 443. */
const GITHUB_SSH = /^ssh\.github\.com(:443)?$/;

/** The host and repository of a git address. Undefined for a local path and for a remote helper's own syntax. */
export function parseRemoteUrl(url: string): RemoteAddress | undefined {
  const address = url.replace(/^https?::/i, '');
  const scp = SCP_STYLE.exec(address);
  const text = scp ? `ssh://${scp[1]}/${scp[2]}` : address.replace(/^(git\+ssh|ssh\+git):/i, 'ssh:');
  // git and the URL standard disagree on where a backslash ends the host.
  if (!SCHEME.test(text) || text.includes('\\')) return undefined;
  return attempt(() => {
    const { protocol, hostname, port, pathname } = new URL(text);
    const name = hostname.toLowerCase().replace(/\.$/, '');
    const host = port && port !== DEFAULT_PORTS[protocol] ? `${name}:${port}` : name;
    const path = posix.normalize(`/${decodeURIComponent(pathname)}/`).toLowerCase();
    const repo = path.slice(1, -1).replace(/\/?\.git$/, '');
    return name && repo ? { host: host.replace(GITHUB_SSH, 'github.com'), repo } : undefined;
  });
}
