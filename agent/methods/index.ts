import { steadyNow } from '../../src/gate/clock';
import { CwError } from '../../src/diagnostics/error';
import type { RequestFrame } from '../../src/protocol/frames';
import type { Call, CoreMethod, Handlers } from '../call';
import { wordedFor } from '../own-words';
import { isInsideRun } from '../runs/environment';
import { gateMethods } from './gate';
import { grantMethods } from './grant';
import type { Handler } from './keyring-wait';
import { meMethods } from './me';
import { runnerMethods } from './runner';
import { undoMethods } from './undo';
import { hardenMethods } from './harden';
import { CORE_CHECKS } from './params';
import { policyMethods } from './policy';
import { reportMethods } from './reports';
import { type LoadedTopic, TOPICS } from './topics';
import { vaultMethods } from './vault';

const CORE_METHODS: Handlers<CoreMethod> = {
  ...runnerMethods,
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
export async function handlerFor(method: string, params: unknown): Promise<Handler> {
  const [name = ''] = method.split('.');
  const load = !Object.hasOwn(CORE_METHODS, method) && Object.hasOwn(TOPICS, name) ? TOPICS[name] : undefined;
  const { methods, checks }: LoadedTopic = load ? (await load()).topic : { methods: CORE_METHODS, checks: CORE_CHECKS };
  const handler = Object.hasOwn(methods, method) ? methods[method] : undefined;
  if (!handler) throw new CwError('CW_PROTOCOL', 'the agent does not know this request');
  if (!checks[method]?.(params)) throw new CwError('CW_PROTOCOL', `the agent cannot read this ${method} request`);
  return handler;
}

export async function dispatch(context: Omit<Call, 'caller'>, pid: number, frame: RequestFrame): Promise<unknown> {
  const { agent, env } = context;
  // Notes a clock that was set back, before a sleep can hide the step.
  steadyNow();
  const params = frame.params as never;
  const handle = await handlerFor(frame.method, params);
  // Who the caller is depends on the policy, which counts only once the vault is open.
  if (!agent.store.unlocked) await agent.openVault(env, await handle.keyringWait?.(params));
  const caller = await agent.launchers.identifyThroughTmux(pid, env);
  if (caller.launcher.kind === 'terminal' && agent.store.unlocked && !isInsideRun(env))
    agent.desktop.learnFromTerminal(env);
  try {
    return await handle({ ...context, caller }, params);
  } catch (error) {
    throw wordedFor(caller, error);
  }
}
