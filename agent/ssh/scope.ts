import { statSync } from 'node:fs';
import { devNull } from 'node:os';
import { resolve } from 'node:path';
import { packFor } from '../../src/classify/packs';
import { parse, type Parsed } from '../../src/classify/parse';
import { attempt } from '../../src/diagnostics/error';
import { parseRemoteUrl } from '../../src/git/remote-url';
import { pushUrls } from '../../src/git/remotes';
import { isSameProcess } from '../../src/platform';
import { allSettings, settingIn, sharesConnection, sshConfig } from '../../src/ssh/config';
import { habitsIn } from '../../src/ssh/habits';
import { keysOf } from '../../src/ssh/known-hosts';
import { covers } from '../broker/scope';
import type { Request } from '../pipeline';
import type { Run } from '../runs/runs';
import { isGitHubTool } from '../tools/github';

/** What git and git-lfs ask of a server. */
const GIT_SERVICE =
  /^git-(?:(upload-pack|upload-archive|receive-pack) '([^']+)'|lfs-(?:authenticate|transfer) '?([\w./~@+-]+)'? (upload|download))$/;
/** Flags that git passes, or that a `core.sshCommand` may add without changing what the connection is for. */
const PLAIN_FLAGS = /^[46aCFiJlopqTvx]$/;

export const parseSsh = (args: string[]): Parsed => parse(packFor('ssh')!, args);

export function asksForShell(args: string[]): boolean {
  const { operands, flags } = parseSsh(args);
  return operands.length === 1 && !flags.has('W');
}

const isLasting = (path: string): boolean =>
  !/^\/(dev|proc)\//.test(path) && attempt(() => statSync(path).isFile()) === true;

/** For an ssh that did not pass the shim, which would have turned these settings off. */
export function mayShareConnection({ call, args }: Request): boolean {
  const { flags } = parseSsh(args);
  const env = { HOME: call.agent.desktop.env.HOME ?? call.env.HOME };
  const config = flags.get('F')?.at(-1);
  // What ssh read from a pipe or a descriptor of its own cannot be read again here.
  if (config && !['none', devNull].includes(config) && !isLasting(resolve(call.cwd, config))) return true;
  const options = (flags.get('o') ?? []).flatMap(settingIn);
  return sharesConnection([...options, ...allSettings(config ? resolve(call.cwd, config) : sshConfig(env), env)]);
}

/** The repository that this ssh command asks git's server for. */
export async function repositoryOf({ args, inspection }: Request): Promise<ReturnType<typeof parseRemoteUrl>> {
  const [, , gitPath, lfsPath] = GIT_SERVICE.exec(parseSsh(args).operands.slice(1).join(' ')) ?? [];
  const [{ host }, path] = [await inspection.target(), gitPath ?? lfsPath];
  return host && path ? parseRemoteUrl(`ssh://${host}/${path}`) : undefined;
}

/** Whether this ssh command is the transport of that approved git or gh command. A push counts once. */
export async function isTransportOf(run: Run, request: Request): Promise<boolean> {
  const { tool, inspection } = run.request;
  if (!isGitHubTool(tool) || request.tool !== 'ssh' || !['read', 'write'].includes(request.inspection.class))
    return false;
  const { operands, flags } = parseSsh(request.args);
  const [, service, , , direction] = GIT_SERVICE.exec(operands.slice(1).join(' ')) ?? [];
  const writes = service === 'receive-pack' || direction === 'upload';
  if (![...flags.keys()].every((flag) => PLAIN_FLAGS.test(flag))) return false;
  if (!covers(inspection.class, writes ? 'write' : 'read')) return false;

  const wanted = await repositoryOf(request);
  const approved = run.target ?? (await inspection.target());
  if (!wanted || (approved.host !== undefined && !isSameHost(request, approved.host, wanted.host))) return false;
  if (!writes) return true;
  if (approved.repo !== undefined && approved.repo !== wanted.repo) return false;
  if (service === undefined || inspection.class === 'unknown') return true;
  if (!(await pushesOverSsh(run, request))) return false;
  // The refs are hidden inside the connection. git connects before its hooks run, so a second push is not its own.
  const push = `ssh push ${wanted.host}/${wanted.repo}`;
  return !run.seen.has(push) && Boolean(run.seen.add(push));
}

/** Whether the run's own push may be this one. A hook of a push over HTTPS must not get round the broker. */
async function pushesOverSsh({ request: approved, process }: Run, { call }: Request): Promise<boolean> {
  if (approved.tool === 'gh') {
    const { chain } = call.caller;
    const below = chain.slice(
      0,
      chain.findIndex((each) => isSameProcess(each, process)),
    );
    return below.filter(({ program }) => program.name === 'git').length === 1;
  }
  const { clone, plan } = (await approved.inspection.push?.()) ?? {};
  if (!clone || !plan || plan.pushesSubmodules) return true;
  return plan.remotes.flatMap((remote) => pushUrls(clone.config, remote)).some((url) => !/^https?:/i.test(url));
}

/** gh names the host, where git's remote may name an alias for it. */
function isSameHost({ call }: Request, one: string, other: string): boolean {
  if (one === other) return true;
  const { hosts } = habitsIn(call.agent.store.unlocked);
  const keys = keysOf(hosts, other);
  return keysOf(hosts, one).some((key) => keys.includes(key));
}

/** The command that `ProxyJump` makes. All that it carries goes to the ssh above it. */
export function isJump(args: string[]): boolean {
  const { operands, flags } = parseSsh(args);
  return flags.has('W') && operands.length === 1 && [...flags.keys()].every((flag) => /^[FJlpvW]$/.test(flag));
}
