import { inspect } from '../../src/classify/inspect';
import { packFor } from '../../src/classify/packs';
import { CwError, REFUSAL_EXIT } from '../../src/diagnostics/error';
import { commandLine } from '../../src/diagnostics/printable';
import { findRealTool, followsPath } from '../../src/harden/find-tool';
import { pinStamp } from '../../src/harden/pin';
import { isGhHelper } from '../../src/logins/git-config';
import { formerHelpers } from '../../src/logins/git-helpers';
import { isSameProcess } from '../../src/platform';
import { isWindows } from '../../src/platform/choose';
import type { Ending, Plan, RunnerApi, ToolExit } from '../../src/protocol/runner';
import { covers } from '../broker/scope';
import type { Call } from '../call';
import { type Approval, authorize, decisionFor, record, recordRefusal, type Request } from '../pipeline';
import { supportFor } from '../tools';
import { isErrand } from '../tools/errand';
import { isGitHubTool, listsAccounts } from '../tools/github';
import type { Seal, ToolSupport } from '../tools/support';
import { environmentFor, environmentPlan } from './environment';
import { acceptTool, agentsGit, pinDoubt, realTool } from './real-tool';
import type { Run } from './runs';
import { ownTokensIn } from './seal-gh';
import { excuseSlip } from './slips';

/** A supervising shim, or a version manager that stays as its tool's parent. */
const STARTER = /^(cw-runner|volta(-shim)?)$/;

/** Commands that end by storing their token in another tool. */
const LOGS_IN_TO = new Map([
  ['az acr login', 'docker'],
  ['aws codeartifact login', 'npm'],
]);

/** A shim's command, from end to end: classify -> decide -> [ask] -> audit -> open a sealed run. */
export async function runCommand(call: Call, { tool, args }: RunnerApi['run']['params']): Promise<Plan> {
  const { agent } = call;
  const env = environmentFor(call, tool);
  const found = await inspect({ tool, args, cwd: call.cwd, env }, agentsGit(agent));
  const inspection = found.isSlip ? await excuseSlip({ call, tool, args, inspection: found }) : found;
  const request: Request = { call, tool, args, inspection, administrative: inspection.traits.includes('login') };
  const { path, changed } = await realTool(call, tool);

  const outer = agent.runs.enclosing(call.caller);
  if (outer && startsItself(outer, request)) return { path: behindManager(request, path) };
  // A sandbox account's login is refused even inside an approved command: the agent would write the files that it names.
  const mayJoin = outer && !(call.account && request.administrative);
  const joined = mayJoin && (await joins(outer, request)) ? outer : undefined;
  if (joined && isGitHubTool(tool) && isGitHubTool(joined.request.tool)) return { path };
  if (inspection.traits.includes('offline')) {
    await authorize(request);
    // It gets no credential. The run only shows when a version manager hands the command back.
    if (followsPath(tool)) agent.runs.open(request, { approved: false, carded: false, env, ownTokens: {} });
    return { path, env: environmentPlan(call.env, env, {}) };
  }

  const support = await supportFor(tool);
  const needsPin = changed && support.getsValue?.(request);
  const stamp = needsPin ? pinStamp(path) : undefined;
  request.doubt = (needsPin ? await pinDoubt(agent, tool, path) : undefined) ?? support.doubt?.(request);
  const errand = isErrand(call) && ['read', 'reveal'].includes(inspection.class) && !request.administrative;
  const deferred = !errand && !joined && (await isDeferred(request, support));
  let approval: Approval | undefined;
  if (request.doubt || !(deferred || joined || errand)) approval = await authorize(request);
  else if (errand) record(request, { by: 'run', decision: 'allow', why: "it mints another tool's credential" });
  if (needsPin) await acceptTool(agent, tool, path, stamp);

  const own = defined(ownTokensIn(env));
  const run = agent.runs.open(request, {
    approved: !deferred && inspection.class !== 'local',
    carded: approval?.by === 'person' || Boolean(joined?.carded),
    target: approval?.target,
    isErrand: errand,
    env,
    ownTokens: { ...outer?.ownTokens, ...(Object.keys(own).length > 0 && readsTokenVariables(request) && own) },
  });
  try {
    return { path, ...planFor(run, await support.seal(run), deferred) };
  } catch (error) {
    agent.runs.end(run);
    throw error;
  }
}

/** git saw GH_TOKEN only where gh was its credential helper. */
function readsTokenVariables({ tool, call }: Request): boolean {
  const vault = tool === 'git' ? call.agent.store.unlocked : undefined;
  return tool === 'gh' || Boolean(vault && formerHelpers(vault).some(({ value }) => isGhHelper(value)));
}

/** The program that the run started is the shim again. */
function startsItself({ process, request: parent }: Run, { call, tool, args }: Request): boolean {
  const [self, above] = call.caller.chain;
  const started = above && STARTER.test(above.program.name) ? [self, above] : [self];
  return started.some((each) => isSameProcess(process, each)) && parent.tool === tool && `${parent.args}` === `${args}`;
}

/** A version manager with no version for this folder falls back on PATH, where the shim is first. */
function behindManager({ call, tool }: Request, started: string): string {
  const path = followsPath(tool) ? findRealTool(tool, call.env.PATH, call.agent.paths) : undefined;
  if (path && path !== started) return path;
  throw new CwError('CW_NO_TOOL', `the pinned ${tool} only starts CmdWarden's shim again`);
}

function handsOnLogin({ tool, inspection }: Request, inner: Request): boolean {
  const receiver = LOGS_IN_TO.get([tool, ...inspection.command].join(' '));
  return inspection.class === 'reveal' && inner.tool === receiver && Boolean(inner.administrative);
}

/** Whether a command that another run calls is part of that run. Throws when it may neither join it nor ask. */
async function joins(outer: Run, request: Request): Promise<boolean> {
  const { tool, inspection } = request;
  const parent = outer.request;
  // It has to see the config that its run was given.
  if (listsAccounts(parent) && tool === 'git' && inspection.command[0] === 'config') return true;
  if (inspection.class === 'local' || !outer.approved) return false;
  if (handsOnLogin(parent, request)) {
    record(request, { by: 'run', decision: 'allow', why: `it is part of an approved ${parent.tool} login` });
    return true;
  }
  const { effect, rule } = (await decisionFor(request)).decision;
  // The broker holds gh and git to a rule that asks. For another tool, nothing would.
  const isBarred = effect === 'deny' || (effect === 'ask' && rule && !isGitHubTool(tool));
  // An approved `unknown` command may do as it likes with its own tool's login, and with no other.
  const sharesLogin = parent.tool === tool || (isGitHubTool(parent.tool) && isGitHubTool(tool));
  const isCalled = (parent.inspection.class === 'unknown' && sharesLogin) || packFor(parent.tool)?.calls.includes(tool);
  const isCovered = isCalled && !request.administrative && covers(parent.inspection.class, inspection.class);
  if (!isBarred && (isCovered || (await (await supportFor(tool)).isPartOf?.(outer, request)))) {
    record(request, { by: 'run', decision: 'allow', why: `it is part of an approved ${parent.tool} command` });
    return true;
  }
  if (effect !== 'ask' || !outer.carded) return false;
  const approved = commandLine([parent.tool, ...parent.inspection.command]);
  const refusal = new CwError(
    'CW_SCOPE',
    `\`${approved}\` was approved, but not this ${inspection.class} command in it`,
  );
  recordRefusal(request, { by: 'run' }, refusal);
  throw refusal;
}

/** A command that may need no credential starts at once, where deciding it now would ask or find the vault locked. */
async function isDeferred(request: Request, support: ToolSupport): Promise<boolean> {
  const { inspection, call, tool, doubt } = request;
  const { store } = call.agent;
  // There gh gets its token at the start, or not at all.
  if (isWindows && tool === 'gh') return false;
  if (doubt || inspection.class !== 'read' || !inspection.traits.includes('anonymous')) return false;
  if (store.obstacle) return store.obstacle.code === 'CW_LOCKED';
  if (!support.asksOnDemand && store.vault.logins().some((login) => login.tool === tool)) return false;
  const { decision } = await decisionFor(request);
  return decision.effect === 'ask' && !decision.rule;
}

function planFor(run: Run, seal: Seal, deferred: boolean): Omit<Plan, 'path'> {
  const { env = {}, base, finish, ...rest } = seal;
  const supervised = Boolean(rest.supervise || finish || run.service || (deferred && run.request.tool !== 'gh'));
  if (supervised) supervise(run, finish);
  const variables = base
    ? { clearEnv: true, env: defined({ ...base, ...env }) }
    : { env: environmentPlan(run.request.call.env, run.env, env) };
  return { ...rest, ...variables, supervise: supervised };
}

/** `action` also runs when the shim was killed, so that a new login is kept before its folder goes. */
function supervise(run: Run, action?: (succeeded: boolean) => Promise<void>): void {
  const { call } = run.request;
  call.afterwards(async (exit): Promise<Ending> => {
    const succeeded = (exit as ToolExit | undefined)?.succeeded === true;
    try {
      await action?.(succeeded);
    } finally {
      call.agent.runs.end(run);
    }
    return run.refusal && !succeeded ? { exitStatus: REFUSAL_EXIT } : {};
  });
}

function defined(values: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
