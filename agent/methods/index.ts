import { classify } from '../../src/classify/classify';
import { packFor } from '../../src/classify/packs';
import { CwError } from '../../src/diagnostics/error';
import type { RequestFrame } from '../../src/protocol/frames';
import type { RunnerApi } from '../../src/protocol/runner';
import type { Call, CoreMethod, Handlers } from '../call';
import { credentialHelper } from '../runs/credential-helper';
import { isInsideRun } from '../runs/environment';
import { runCommand } from '../runs/run-command';
import { toolHelper } from '../tools';
import { gateMethods } from './gate';
import { grantMethods } from './grant';
import { meMethods } from './me';
import { undoMethods } from './undo';
import { hardenMethods } from './harden';
import { CORE_CHECKS } from './params';
import { policyMethods } from './policy';
import { reportMethods } from './reports';
import { type LoadedTopic, TOPICS } from './topics';
import { vaultMethods } from './vault';

const CORE_METHODS: Handlers<CoreMethod> = {
  run: runCommand,
  credential: credentialHelper,
  helper: toolHelper,
  ...vaultMethods,
  ...hardenMethods,
  ...policyMethods,
  ...grantMethods,
  ...meMethods,
  ...undoMethods,
  ...gateMethods,
  ...reportMethods,
};

/** The handler for a request, once its parameters are known to be sound. */
export async function handlerFor(method: string, params: unknown): Promise<(call: Call) => unknown> {
  const [name = ''] = method.split('.');
  const load = !Object.hasOwn(CORE_METHODS, method) && Object.hasOwn(TOPICS, name) ? TOPICS[name] : undefined;
  const { methods, checks }: LoadedTopic = load ? (await load()).topic : { methods: CORE_METHODS, checks: CORE_CHECKS };
  const handler = Object.hasOwn(methods, method) ? methods[method] : undefined;
  if (!handler) throw new CwError('CW_PROTOCOL', 'the agent does not know this request');
  if (!checks[method]?.(params)) throw new CwError('CW_PROTOCOL', `the agent cannot read this ${method} request`);
  return (call) => handler(call, params as never);
}

export async function dispatch(context: Omit<Call, 'caller'>, pid: number, frame: RequestFrame): Promise<unknown> {
  const { agent, env } = context;
  const { method } = frame;
  const handle = await handlerFor(method, frame.params);
  // Who the caller is depends on the policy, which counts only once the vault is open.
  if (!agent.store.unlocked && method !== 'stop' && method !== 'lock') {
    await agent.openVault(
      env,
      method === 'hook.run' || (method === 'run' && (await isLocal(frame.params as RunnerApi['run']['params']))),
    );
  }
  const caller = await agent.launchers.identifyThroughTmux(pid, env);
  if (caller.launcher.kind === 'terminal' && agent.store.unlocked && !isInsideRun(env))
    agent.desktop.learnFromTerminal(env);
  return handle({ ...context, caller });
}

async function isLocal({ tool, args }: RunnerApi['run']['params']): Promise<boolean> {
  const pack = packFor(tool);
  return pack !== undefined && (await classify(pack, args)).class === 'local';
}
