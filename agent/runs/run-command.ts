import { inspect } from '../../src/classify/inspect';
import { packFor } from '../../src/classify/packs';
import type { Environment } from '../../src/classify/types';
import { CwError, REFUSAL_EXIT } from '../../src/diagnostics/error';
import { commandLine } from '../../src/diagnostics/printable';
import { pinStamp } from '../../src/harden/pin';
import { isGhHelper } from '../../src/logins/git-config';
import { formerHelpers } from '../../src/logins/git-helpers';
import { isSameProcess, platform } from '../../src/platform';
import type { Ending, Plan, RunnerApi, ToolExit } from '../../src/protocol/runner';
import { covers } from '../broker/scope';
import type { Call } from '../call';
import { authorize, decisionFor, record, recordRefusal, type Request } from '../pipeline';
import { allowListed, callersEnvironment, environmentPlan } from './environment';
import { finishGhAccounts, loginArguments, sealGhAccounts } from './gh-accounts';
import { acceptTool, agentsGit, pinDoubt, realTool } from './real-tool';
import type { Run } from './runs';
import { ownTokensIn, sealGh } from './seal-gh';
import { sealGit } from './seal-git';

/** A shim's command, from end to end: classify -> decide -> [ask] -> audit -> open a sealed run. */
export async function runCommand(call: Call, { tool, args }: RunnerApi['run']['params']): Promise<Plan> {
  const { agent } = call;
  const env = callersEnvironment(call.env);
  const inspection = await inspect({ tool, args, cwd: call.cwd, env }, agentsGit(agent));
  const request: Request = { call, tool, args, inspection, administrative: inspection.traits.includes('login') };
  const { path, changed } = await realTool(call, tool);

  const outer = agent.runs.enclosing(call.caller);
  if (outer && (await joins(outer, request))) return { path };
  if (inspection.traits.includes('offline')) {
    await authorize(request);
    return { path, env: environmentPlan(call.env, env, {}) };
  }

  const needsPin = changed && getsValue(request);
  const stamp = needsPin ? pinStamp(path) : undefined;
  if (needsPin) request.doubt = await pinDoubt(agent, tool, path);
  const deferred = await isDeferred(request);
  const approval = deferred ? undefined : await authorize(request);
  if (needsPin) await acceptTool(agent, tool, path, stamp);

  const run = agent.runs.open(request, {
    approved: !deferred && inspection.class !== 'local',
    carded: approval?.by === 'person',
    target: approval?.target,
    env,
    ownTokens: { ...outer?.ownTokens, ...(readsTokenVariables(request) && defined(ownTokensIn(env))) },
  });
  try {
    return { path, ...(await seal(run, deferred)) };
  } catch (error) {
    agent.runs.end(run);
    throw error;
  }
}

/** git saw GH_TOKEN only where gh was its credential helper. */
function readsTokenVariables({ tool, call }: Request): boolean {
  const vault = call.agent.store.unlocked;
  return tool === 'gh' || Boolean(vault && formerHelpers(vault).some(({ value }) => isGhHelper(value)));
}

/** Whether a command that another run calls is part of that run. Throws when it may neither join it nor ask. */
async function joins(outer: Run, request: Request): Promise<boolean> {
  const { call, tool, args, inspection } = request;
  const parent = outer.request;
  if (isSameProcess(outer.process, call.caller.chain[0]) && parent.tool === tool && `${parent.args}` === `${args}`) {
    throw new CwError('CW_NO_TOOL', `the pinned ${tool} only starts CmdWarden's shim again`);
  }
  // It has to see the config that its run was given.
  if (listsAccounts(parent) && tool === 'git' && inspection.command[0] === 'config') return true;
  if (inspection.class === 'local' || !outer.approved) return false;
  const { effect } = (await decisionFor(request)).decision;
  const isCalled = parent.inspection.class === 'unknown' || packFor(parent.tool)?.calls.includes(tool);
  if (effect !== 'deny' && isCalled && !request.administrative && covers(parent.inspection.class, inspection.class)) {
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
async function isDeferred(request: Request): Promise<boolean> {
  const { inspection, call } = request;
  if (inspection.class !== 'read' || !inspection.traits.includes('anonymous')) return false;
  if (call.agent.store.obstacle) return call.agent.store.obstacle.code === 'CW_LOCKED';
  const { decision } = await decisionFor(request);
  return decision.effect === 'ask' && !decision.rule;
}

/** Any other approved reveal stays sealed: it has no need of the stored token. */
function printsStoredToken({ inspection }: Request): boolean {
  const [group] = inspection.command;
  const readsStore = inspection.traits.includes('accounts') || group === 'config' || group?.startsWith('credential');
  return inspection.class === 'reveal' && !inspection.traits.includes('login') && Boolean(readsStore);
}

function getsValue(request: Request): boolean {
  const { administrative, tool, inspection } = request;
  return printsStoredToken(request) || Boolean(administrative && (tool === 'git' || inspection.class === 'reveal'));
}

function listsAccounts(request: Request): boolean {
  const { administrative, tool, inspection } = request;
  return tool === 'gh' && (administrative || inspection.traits.includes('accounts') || printsStoredToken(request));
}

async function seal(run: Run, deferred: boolean): Promise<Omit<Plan, 'path'>> {
  const { request, env } = run;
  const { call, tool } = request;
  const { agent } = call;
  run.reveals = printsStoredToken(request);
  const planFor = (changes: Environment): Omit<Plan, 'path'> =>
    run.reveals
      ? { clearEnv: true, env: defined({ ...allowListed(env, platform.trustedPath), ...changes }) }
      : { env: environmentPlan(call.env, env, changes) };

  if (listsAccounts(request)) {
    const changes = await sealGhAccounts(agent, run);
    const privateFolder = changes.GH_CONFIG_DIR;
    supervise(run, (succeeded) => finishGhAccounts(agent, run, privateFolder, succeeded));
    return { ...planFor(changes), extraArgs: loginArguments(agent, run), supervise: true, privateFolder };
  }
  const git = await sealGit(agent, run);
  if (tool === 'gh') {
    agent.broker.warmUp(run);
    return planFor({ ...git, ...(await sealGh(agent, run)) });
  }
  if (deferred) supervise(run);
  return { ...planFor(git), supervise: deferred };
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
