import { classify } from '../../src/classify/classify';
import { packFor } from '../../src/classify/packs';
import { CwError } from '../../src/diagnostics/error';
import type { RequestFrame } from '../../src/protocol/frames';
import type { RunnerApi } from '../../src/protocol/runner';
import type { Call, Handlers } from '../call';
import { credentialHelper } from '../runs/credential-helper';
import { isInsideRun } from '../runs/environment';
import { runCommand } from '../runs/run-command';
import { gateMethods } from './gate';
import { grantMethods } from './grant';
import { meMethods } from './me';
import { undoMethods } from './undo';
import { hardenMethods } from './harden';
import { hasValidParams } from './params';
import { policyMethods } from './policy';
import { reportMethods } from './reports';
import { vaultMethods } from './vault';

const METHODS: Handlers = {
  run: runCommand,
  credential: credentialHelper,
  ...vaultMethods,
  ...hardenMethods,
  ...policyMethods,
  ...grantMethods,
  ...meMethods,
  ...undoMethods,
  ...gateMethods,
  ...reportMethods,
};

export async function dispatch(context: Omit<Call, 'caller'>, pid: number, frame: RequestFrame): Promise<unknown> {
  const { agent, env } = context;
  const method = frame.method as keyof Handlers;
  if (!Object.hasOwn(METHODS, method)) throw new CwError('CW_PROTOCOL', 'the agent does not know this request');
  if (!hasValidParams(method, frame.params))
    throw new CwError('CW_PROTOCOL', `the agent cannot read this ${method} request`);
  // Who the caller is depends on the policy, which counts only once the vault is open.
  if (!agent.store.unlocked && method !== 'stop' && method !== 'lock') {
    await agent.openVault(env, method === 'run' && (await isLocal(frame.params as RunnerApi['run']['params'])));
  }
  const caller = await agent.launchers.identifyThroughTmux(pid, env);
  if (caller.launcher.kind === 'terminal' && agent.store.unlocked && !isInsideRun(env))
    agent.desktop.learnFromTerminal(env);
  return METHODS[method]({ ...context, caller }, frame.params as never);
}

async function isLocal({ tool, args }: RunnerApi['run']['params']): Promise<boolean> {
  const pack = packFor(tool);
  return pack !== undefined && (await classify(pack, args)).class === 'local';
}
