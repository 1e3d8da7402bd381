import { classifyHttp, needsBody } from '../../src/classify/http';
import { type Pack, packFor } from '../../src/classify/packs';
import type { HttpClassification } from '../../src/classify/types';
import { attempt, CwError } from '../../src/diagnostics/error';
import { isFastForward } from '../../src/git/ancestry';
import { parsePush, type PushCommands, type RefUpdate } from '../../src/git/receive-pack';
import { shortRef } from '../../src/git/refs';
import { platform } from '../../src/platform';
import { agentsGit } from '../runs/real-tool';
import type { Body } from './body';
import type { Exchange } from './exchange';

/** What a request does, whatever the command line said. */
export interface Wire extends HttpClassification {
  protocol: 'git' | 'rest' | 'graphql';
  /** It belongs to a fetch. */
  fetches?: boolean;
  push?: PushCommands;
}

const GIT_PATH =
  /^\/(.+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-upload-archive|git-receive-pack|(?:info\/|gitlab-)lfs\/.+)$/;
/** Segments that a server may fold away, so that the path that it serves is not the one that was checked. */
const AMBIGUOUS_PATH = /\/\.{0,2}\/|\/\.{1,2}$|[\\;%#]/;
const LARGE_PEEK_BYTES = 1024 * 1024;

const plainPath = (rawPath: string): string => attempt(() => decodeURIComponent(rawPath).toLowerCase()) ?? '%';

/** The repository and the service that a path names, if it is one of git's for certain. */
export function gitCall(rawPath: string): { repo: string; service: string } | undefined {
  const path = plainPath(rawPath);
  const [, repo, service] = GIT_PATH.exec(path) ?? [];
  return repo && service && !AMBIGUOUS_PATH.test(path) ? { repo, service } : undefined;
}

export async function readWire(exchange: Exchange, body: Body): Promise<Wire> {
  const { method = 'GET', headers } = exchange.incoming;
  const [rawPath = '', query] = exchange.path.split('?');
  const path = plainPath(rawPath);
  const { repo, service } = gitCall(rawPath) ?? {};
  const git = (wire: HttpClassification & Partial<Wire>): Wire => ({ protocol: 'git', repo, ...wire });
  // In an API, a file or a branch can bear the name of one of git's services.
  const isApi = /^(api|uploads)\./.test(exchange.origin.host) || path.startsWith('/api/');
  const isOverridden =
    /(^|&)_method=/.test(query ?? '') || Object.keys(headers).some((name) => /^x-.*method/.test(name));

  if (service && !isApi && !isOverridden) {
    const call = `${method} ${service}`;
    if (call === 'POST git-receive-pack' && !headers['content-encoding']) return git(await readPush(exchange, body));
    if (call === 'GET info/refs')
      return git({ class: 'read', why: 'lists refs', fetches: query === 'service=git-upload-pack' });
    if (call.startsWith('POST git-upload-')) return git({ class: 'read', why: 'fetches objects', fetches: true });
    if (/^(GET|HEAD|POST|PUT) \w+.lfs\//.test(call)) return git(await readLfs(method, service, body));
  }
  if (
    !isApi &&
    `${rawPath} ${path} ${headers['content-type']}`.includes('git-receive-pack') &&
    (method !== 'GET' || isOverridden)
  ) {
    return git({ class: 'destructive', why: 'is a push that cannot be read with certainty', repo: undefined });
  }
  const pack = packFor('gh') as Pack;
  const facts = { method, path: exchange.path, headers };
  const wire = await classifyHttp(pack, needsBody(pack, facts) ? { ...facts, body: await body.text() } : facts);
  return { ...wire, protocol: /^(\/api)?\/graphql$/.test(rawPath) ? 'graphql' : 'rest' };
}

async function readLfs(method: string, service: string, body: Body): Promise<HttpClassification> {
  const isBatch = service === 'info/lfs/objects/batch';
  const text = isBatch ? await body.text() : '';
  const downloads = attempt(() => (JSON.parse(text) as { operation?: string }).operation === 'download');
  // A server may take a repeated or oddly spelled key, so the word must not be there at all.
  const reads = isBatch
    ? downloads && !/"upload"|\\u/i.test(text)
    : method === 'GET' || method === 'HEAD' || service === 'info/lfs/locks/verify';
  return reads
    ? { class: 'read', why: 'reads LFS objects or locks' }
    : { class: 'write', why: 'changes LFS objects or locks' };
}

async function readPush(exchange: Exchange, body: Body): Promise<HttpClassification & Partial<Wire>> {
  const push = await readCommands(body);
  // Before a large push, git sends an empty one to see whether it is let in.
  if (push.updates.length === 0) return { class: 'read', why: 'is an empty push' };
  const branches = push.updates.map(({ ref }) => shortRef(ref));
  for (const update of push.updates) {
    const harm = await harmOf(exchange, update);
    if (harm) return { class: 'destructive', why: `${harm} ${shortRef(update.ref)}`, branches, push };
  }
  return { class: 'write', why: `pushes to ${branches.slice(0, 5).join(', ')}`, branches, push };
}

async function readCommands(body: Body): Promise<PushCommands> {
  for (let wanted = 4; ;) {
    const start = await body.peek(wanted);
    try {
      const push = parsePush(start);
      if (push) return push;
      if (start.length < wanted) throw new Error('it ends early');
    } catch (error) {
      throw new CwError('CW_SCOPE', `the push cannot be read (${(error as Error).message}), so it was not sent`);
    }
    wanted = start.length < LARGE_PEEK_BYTES ? start.length + 1 : start.length * 2;
  }
}

/** A forced push looks like a plain one on the wire. The sender's own clone has the commits that tell them apart. */
async function harmOf({ agent, pid }: Exchange, { ref, from, to }: RefUpdate): Promise<string | undefined> {
  if (!to) return 'deletes';
  if (!from || from === to) return undefined;
  if (ref.startsWith('refs/tags/')) return 'moves the tag';
  const git = agentsGit(agent);
  const { cwd, env } = platform.image(pid);
  return git && cwd && (await isFastForward(git, { cwd, env }, from, to)) ? undefined : 'overwrites';
}
