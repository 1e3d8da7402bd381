import { inspect } from '../../src/classify/inspect';
import { packFor } from '../../src/classify/packs';
import { CwError, REFUSAL_EXIT } from '../../src/diagnostics/error';
import { commandLine, printable } from '../../src/diagnostics/printable';
import { isSameProcess, platform } from '../../src/platform';
import type { Ending, Plan, RunnerApi, ToolExit } from '../../src/protocol/runner';
import { covers } from '../broker/scope';
import type { Call } from '../call';
import { authorize, decisionFor, record, recordRefusal, type Request } from '../pipeline';
import { allowListed, callersEnvironment, environmentPlan } from './environment';
import { acceptTool, agentsGit, pinDoubt, realTool } from './real-tool';
import type { Run } from './runs';
import { adoptLogins, loginArguments, ownTokensIn, sealGh, sealGhAccounts } from './seal-gh';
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

  const holdsValue = changed && (request.administrative || printsStoredToken(request));
  if (holdsValue) request.doubt = await pinDoubt(agent, tool, path);
  const deferred = await isDeferred(request);
  const approval = deferred ? undefined : await authorize(request);
  if (holdsValue) await acceptTool(agent, tool, path);

  const run = agent.runs.open(request, {
    approved: !deferred && inspection.class !== 'local',
    carded: approval?.by === 'person',
    target: approval?.target,
    env,
    ownTokens: tool === 'gh' ? { ...outer?.ownTokens, ...defined(ownTokensIn(env)) } : {},
  });
  return { path, ...(await seal(run, deferred)) };
}

/** Whether a command that another run calls is part of that run. Throws when it may neither join it nor ask. */
async function joins(outer: Run, request: Request): Promise<boolean> {
  const { call, tool, args, inspection } = request;
  const parent = outer.request;
  if (isSameProcess(outer.process, call.caller.chain[0]) && parent.tool === tool && `${parent.args}` === `${args}`) {
    throw new CwError('CW_NO_TOOL', `the pinned ${tool} only starts CmdWarden's shim again`);
  }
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

async function seal(run: Run, deferred: boolean): Promise<Omit<Plan, 'path'>> {
  const { request, env } = run;
  const { call, tool, inspection } = request;
  const { agent } = call;
  const finishWith = (action?: () => Promise<void>): true => {
    call.afterwards((exit) => finish(run, exit as ToolExit | undefined, action));
    return true;
  };

  if (printsStoredToken(request)) {
    run.reveals = true;
    const own = tool === 'gh' ? await sealGhAccounts(agent, run, true) : await sealGit(agent, run);
    const clean = defined({ ...allowListed(env, platform.trustedPath), ...own });
    return { clearEnv: true, env: clean, supervise: finishWith() };
  }
  const git = await sealGit(agent, run);
  if (tool !== 'gh') return { env: environmentPlan(call.env, env, git), supervise: deferred && finishWith() };
  if (!request.administrative && !inspection.traits.includes('accounts')) {
    agent.broker.warmUp(run);
    return { env: environmentPlan(call.env, env, { ...git, ...(await sealGh(agent, run)) }) };
  }
  const accounts = await sealGhAccounts(agent, run, false);
  const adopt = async (): Promise<void> => {
    const changes = await adoptLogins(agent, run, accounts.GH_CONFIG_DIR);
    for (const change of changes) call.emit({ notice: `CmdWarden ${printable(change)}.\n` });
  };
  return {
    env: environmentPlan(call.env, env, { ...git, ...accounts }),
    extraArgs: loginArguments(agent, run),
    supervise: finishWith(request.administrative ? adopt : undefined),
  };
}

/** Also runs when the shim was killed, so that a new login is kept and its folder goes. */
async function finish(run: Run, exit: ToolExit | undefined, action?: () => Promise<void>): Promise<Ending> {
  try {
    await action?.();
  } finally {
    run.request.call.agent.runs.end(run);
  }
  return run.refusal && !exit?.succeeded ? { exitStatus: REFUSAL_EXIT } : {};
}

function defined(values: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
