import { inspect, plainInspection } from '../../src/classify/inspect';
import type { CommandClass } from '../../src/classify/types';
import { CwError, toCwError } from '../../src/diagnostics/error';
import { commandLine } from '../../src/diagnostics/printable';
import { isSameProcess } from '../../src/platform';
import { habitsIn, learn } from '../../src/ssh/habits';
import { keysOf, mayBe, namesOf } from '../../src/ssh/known-hosts';
import { covers } from '../broker/scope';
import type { Call } from '../call';
import { checkCanaries } from '../canary/alarms';
import { isAgent } from '../identity/launchers';
import { authorize, decisionFor, record, recordRefusal, type Request } from '../pipeline';
import { isPolicyFetch, type Run } from '../runs/runs';
import { type Client, sshArguments } from './client';
import type { Purpose } from './protocol';
import { asksForShell, isJump, isTransportOf, mayShareConnection, repositoryOf } from './scope';

/** Returns once this signature may be made, or throws its refusal, which is audited. */
export async function permitSignature(client: Client, purpose: Purpose): Promise<void> {
  const { call, bindings, isForwarded } = client;
  const last = bindings.at(-1);
  const from = isForwarded ? ', for a server that the agent was forwarded to' : '';
  const run = call.agent.runs.enclosing(call.caller);
  try {
    if (call.agent.store.obstacle) await authorize(described(call, 'write', [], 'uses an SSH key'));
    if (purpose.kind === 'other')
      return await decideAlone(described(call, 'unknown', [], `signs data of no known kind${from}`), run);
    if (purpose.kind === 'file') {
      const isCommit = purpose.namespace === 'git' && !isForwarded;
      const request = described(
        call,
        isCommit ? 'local' : 'write',
        ['sign', purpose.namespace],
        `signs a file or a commit${from}`,
      );
      if (!isCommit || (await decisionFor(request)).decision.rule) return await decideAlone(request, run);
      // Other local commands are not logged, but this one uses a key.
      return record(request, { by: 'policy', decision: 'allow', why: 'it signs a commit or a tag' });
    }
    const login = described(call, 'write', ['login', purpose.user], `logs in to a server${from}`);
    const unproved = reclassed(login, 'write', `logs in to a server that it does not prove${from}`);
    if (!last || last.forwards) return await decideAlone(unproved, run);
    if (!last.session.equals(purpose.session) || purpose.hostKey?.equals(last.hostKey) === false)
      throw refused(login, new CwError('CW_HOST', 'the login is for another session than the one that was proved'));
    const args = isForwarded ? undefined : sshArguments(call, call.caller.chain[0].pid);
    // Any key can sign any session's id, so from another program only a login that names the key is tied to it.
    if (!args && !purpose.hostKey) {
      const ruled = await underRule(login, last.fingerprint);
      const isDenied = ruled && (await decisionFor(ruled)).decision.effect === 'deny';
      return await decideAlone(isDenied ? ruled : unproved, run);
    }
    await (client.login ??= args
      ? permitSsh(call, args, last.fingerprint, run)
      : decideAlone(await atServer(login, last.fingerprint), run));
  } catch (error) {
    if (run) run.refusal = toCwError(error);
    throw error;
  }
}

function described(call: Call, commandClass: CommandClass, args: string[], why: string): Request {
  const command = args[0] === 'sign' ? args : [];
  return { call, tool: 'ssh', args, inspection: plainInspection(commandClass, command, why) };
}

function reclassed(request: Request, commandClass: CommandClass, why: string): Request {
  return { ...request, inspection: { ...request.inspection, class: commandClass, why } };
}

function atHost(request: Request, host: string): Request {
  return { ...request, inspection: { ...request.inspection, target: () => Promise.resolve({ host }) } };
}

function refused(request: Request, refusal: CwError): CwError {
  recordRefusal(request, { by: 'run' }, refusal);
  return refusal;
}

/** The names that the person knows the holder of this key by. */
function serverNames({ agent: { store } }: Call, fingerprint: string): string[] {
  const ruled = [...store.policy.rules, ...(store.policy.team?.rules ?? [])].flatMap(({ host }) => host ?? []);
  return namesOf(habitsIn(store.unlocked).hosts, fingerprint, ruled);
}

/** The request under that name of its server which a rule denies or asks for, so that no alias gets round a rule. */
async function underRule(request: Request, fingerprint: string): Promise<Request | undefined> {
  let asked: Request | undefined;
  for (const named of serverNames(request.call, fingerprint).map((name) => atHost(request, name))) {
    const { decision } = await decisionFor(named);
    if (decision.effect === 'deny') return named;
    if (decision.effect === 'ask' && decision.rule) asked ??= named;
  }
  return asked;
}

async function atServer(request: Request, fingerprint: string): Promise<Request> {
  return (
    (await underRule(request, fingerprint)) ?? atHost(request, serverNames(request.call, fingerprint)[0] ?? fingerprint)
  );
}

/** One command shows one card, so inside a run that had its card, what would ask is refused. */
async function decideAlone(request: Request, run: Run | undefined, fix?: string): Promise<void> {
  if (run?.carded && (await decisionFor(request)).decision.effect === 'ask') {
    const approved = commandLine([run.request.tool, ...run.request.inspection.command]);
    const { host = 'another purpose' } = await request.inspection.target();
    const place = run.target?.host ? ` for ${run.target.host}` : '';
    throw refused(
      request,
      new CwError('CW_SCOPE', `\`${approved}\` was approved${place}, but not this use of an SSH key for ${host}`, fix),
    );
  }
  await authorize(request);
}

const NEW_NAME =
  'If that is the same server, ask the person to connect to it once under this name from their own terminal. ' +
  'Do not work around the gate.';

/** A login by ssh itself. Its arguments say what it is for, and the server's key says where it goes. */
async function permitSsh(call: Call, args: string[], fingerprint: string, run: Run | undefined): Promise<void> {
  const { agent, caller } = call;
  const own = run?.approved && isShimmed(run, call) ? run : undefined;
  const request = own ? { ...own.request, call } : await unshimmed(call, args);

  const { host } = await request.inspection.target();
  const { hosts } = habitsIn(agent.store.vault);
  const isPerson = caller.launcher.kind === 'terminal';
  // The person's ssh has checked the key against their own known_hosts.
  if (!host || !(isPerson || mayBe(hosts, host, fingerprint))) {
    // What only checks the login at a git host opens a shell at any other.
    const isShell = request.inspection.class === 'read' && asksForShell(args);
    const meant = isShell ? reclassed(request, 'write', 'opens a session on another host than it names') : request;
    return decideAlone(await atServer(meant, fingerprint), run, NEW_NAME);
  }
  if (isPerson && !keysOf(hosts, host).includes(fingerprint))
    learn(agent.store.vault, { hosts: [...hosts, [host, fingerprint]] });

  const ruled = await underRule(request, fingerprint);
  const { decision } = await decisionFor(ruled ?? request);
  const isCovered = run?.approved && (own ?? (await isWithin(run, request)));
  const isOverruled = decision.effect === 'deny' || (decision.effect === 'ask' && decision.rule && !run?.carded);
  const isExempt = run && isPolicyFetch(run, (await repositoryOf(request)) ?? {});
  if (!isCovered || (isOverruled && !isExempt)) return decideAlone(ruled ?? request, run);
  checkCanaries(request);
  if (!own)
    record(request, {
      by: 'run',
      decision: 'allow',
      target: { host },
      why: `it is part of an approved ${run.request.tool} command`,
    });
}

/** This is the ssh that the run's shim became or supervises, as the run was decided. */
function isShimmed(run: Run, { caller: { chain } }: Call): boolean {
  const shim = chain[1]?.program.name === 'cw-runner' ? chain.slice(0, 2) : chain.slice(0, 1);
  return run.request.tool === 'ssh' && shim.some((each) => isSameProcess(each, run.process));
}

function isJumpOfSsh(call: Call, args: string[]): boolean {
  return isJump(args) && sshArguments(call, call.caller.chain[1]?.pid) !== undefined;
}

/** Only a harness is held to this, since an editor's fetch has the person's own config. */
function mayOutlast(request: Request): boolean {
  return isAgent(request.call.caller.launcher) && mayShareConnection(request);
}

async function unshimmed(call: Call, args: string[]): Promise<Request> {
  const { cwd, env } = call;
  let request: Request = {
    call,
    tool: 'ssh',
    args,
    inspection: await inspect({ tool: 'ssh', args, cwd, env }, undefined),
  };
  if (isJumpOfSsh(call, args)) request = reclassed(request, 'read', 'only passes a connection on');
  // Arguments such as `-G` would not have led to a login.
  if (request.inspection.class === 'local') return reclassed(request, 'write', 'logs in to a server');
  const outlasts = request.inspection.class === 'read' && mayOutlast(request);
  return outlasts ? reclassed(request, 'write', 'has a config that shares the connection or forwards ports') : request;
}

/** For an ssh that the run's tool started by its full path, as scp and `ProxyJump` do. */
async function isWithin(run: Run, request: Request): Promise<boolean> {
  const { call, args, inspection } = request;
  const { tool, inspection: approved } = run.request;
  const parent = call.caller.chain[1];
  if (isJumpOfSsh(call, args)) return inspection.class === 'read';
  if (tool !== 'scp' && tool !== 'sftp') return !mayOutlast(request) && isTransportOf(run, request);
  const [{ host }, wanted] = [await approved.target(), await inspection.target()];
  return (
    parent?.program.name === tool && covers(approved.class, inspection.class) && (host ?? wanted.host) === wanted.host
  );
}
