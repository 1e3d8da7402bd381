import type { IncomingMessage } from 'node:http';
import { attempt } from '../../src/diagnostics/error';
import { loginHost } from '../runs/hosts';
import type { Run } from '../runs/runs';
import type { Exchange } from './exchange';
import { gitCall, type Wire } from './wire';

/** What servers have told one run, which bears on its later requests. */
interface Trail {
  /** The repository that was asked for, by the repository or the exact address that the server gave in its place. */
  formerNames: Map<string, string>;
  /** Addresses of the draft releases that the run made. */
  drafts: Set<string>;
}

const MOVED = [301, 302, 307, 308];
const RELEASE_PATH = /\/(repos\/[^/]+|repositories)\/[^/]+\/releases(\/\d+|\/tags\/.+)?$/;
const trails = new WeakMap<Run, Trail>();

const addressOf = (url: URL): string => url.origin + url.pathname;
const urlOf = ({ origin, path }: Exchange): URL => new URL(origin.origin + path);
const repositoryKey = (url: URL, repo?: string): string => `${loginHost(url.host)} ${repo}`;

function trailOf({ run }: Exchange): Trail {
  const trail = trails.get(run) ?? { formerNames: new Map(), drafts: new Set() };
  trails.set(run, trail);
  return trail;
}

/** The name by which the run first asked for this repository, if it has been renamed. */
export function formerName(exchange: Exchange, { repo }: Wire): string | undefined {
  const { formerNames } = trailOf(exchange);
  return formerNames.get(addressOf(urlOf(exchange))) ?? formerNames.get(repositoryKey(exchange.origin, repo));
}

/** gh uploads to a draft, and deletes it again when an upload fails. */
export function deletesOwnDraft(exchange: Exchange): boolean {
  return exchange.incoming.method === 'DELETE' && trailOf(exchange).drafts.has(addressOf(urlOf(exchange)));
}

/** Learns from the head of an answer. Returns a function for its body, where that has more to tell. */
export function learn(exchange: Exchange, wire: Wire, answer: IncomingMessage): ((body: Buffer) => void) | undefined {
  const { formerNames, drafts } = trailOf(exchange);
  const url = urlOf(exchange);
  const asked = formerName(exchange, wire) ?? wire.repo;
  if (!asked) return undefined;
  const next = MOVED.includes(answer.statusCode ?? 0) && attempt(() => new URL(answer.headers.location ?? '', url));
  if (next && next.origin === url.origin) {
    // git goes on at the new name. An API call may have moved alone, as a transferred issue has.
    const renamed = gitCall(url.pathname)?.service === 'info/refs' && gitCall(next.pathname)?.repo;
    formerNames.set(renamed ? repositoryKey(next, renamed) : addressOf(next), asked);
  }
  const isRelease = exchange.run.request.inspection.command[0] === 'release' && RELEASE_PATH.test(url.pathname);
  if (!isRelease || ![200, 201].includes(answer.statusCode ?? 0)) return undefined;
  return (body) =>
    attempt(() => {
      const release = JSON.parse(body.toString()) as { url: string; draft?: boolean };
      const own = new URL(release.url);
      const repo = /\/repos\/([^/]+\/[^/]+)\/releases\/\d+$/.exec(own.pathname)?.[1]?.toLowerCase();
      if (repo && repo !== asked) formerNames.set(repositoryKey(own, repo), asked);
      if (!release.draft) drafts.delete(addressOf(own));
      else if (answer.statusCode === 201) drafts.add(addressOf(own));
    });
}
