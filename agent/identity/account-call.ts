import { CwError } from '../../src/diagnostics/error';
import { launcherOfAccount } from '../../src/launcher/accounts';
import { platform } from '../../src/platform';
import type { RequestFrame } from '../../src/protocol/frames';
import type { Plan } from '../../src/protocol/runner';
import type { Call } from '../call';
import { handlerFor } from '../methods';
import { administrativeRequest, recordRefusal } from '../pipeline';

/**
 * What a shim, `cw inject` and a question about oneself need. Hooks and MCP servers run outside the sandbox.
 * `explain` would tell of any repository or settings file that this user can read.
 */
const OPEN_TO_ACCOUNTS = ['run', 'credential', 'helper', 'inject.run', 'whoami', 'status'];

/** As `dispatch`, for a client that runs under another account. */
export async function dispatchForAccount(
  context: Omit<Call, 'caller'>,
  account: string,
  pid: number,
  { method, params }: RequestFrame,
): Promise<unknown> {
  const { agent, env } = context;
  // The policy has accounts only from its sealed copy.
  const enrolled = agent.store.policy.accounts?.[account];
  if (!enrolled) throw new CwError('CW_SANDBOXED', `this command runs as ${account}, which is not enrolled`);
  const handle = await handlerFor(method, params);
  const byChain = agent.launchers.identify(pid, env);
  const { launcher, doubted } = launcherOfAccount(enrolled, byChain.launcher, agent.launchers.kindOf);
  const call = { ...context, account, caller: { chain: byChain.chain, launcher, doubted: doubted || byChain.doubted } };
  if (!OPEN_TO_ACCOUNTS.includes(method)) {
    const fix = 'Ask the person to do this in their own terminal. Do not work around the gate.';
    const refusal = new CwError('CW_POLICY', `the sandbox account ${enrolled.name} may only run gated commands`, fix);
    recordRefusal(administrativeRequest(call, method.split('.'), ''), { by: 'policy' }, refusal);
    throw refusal;
  }
  const result = (await handle(call, params as never)) as Partial<Plan> & { plan?: Plan };
  const { privateFolder } = result.plan ?? result;
  if (privateFolder) platform.accounts?.shareFolder(privateFolder, account);
  return result;
}
