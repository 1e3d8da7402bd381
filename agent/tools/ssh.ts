import { agentVariables } from '../../src/ssh/environment';
import { decisionFor } from '../pipeline';
import type { Run } from '../runs/runs';
import { syncSshSocket } from '../ssh/listener';
import { isTransportOf } from '../ssh/scope';
import { sharingOptions } from '../ssh/shared-connections';
import type { ToolSupport } from './support';

/** Neither joins a connection that the person has open, nor leaves one for later. */
const ALONE = ['ControlMaster=no', 'ControlPath=none', 'ControlPersist=no'];

/** Options that keep a connection to what was decided, whatever a config says. */
async function limitsOf(run: Run): Promise<string[]> {
  const { request } = run;
  const isFetch = request.inspection.class === 'read';
  if (!isFetch && (await decisionFor(request)).decision.effect === 'allow') return [];
  const isTransport = isFetch || !run.target;
  return [...(sharingOptions(run) ?? ALONE), ...(isTransport ? ['ClearAllForwardings=yes', 'EscapeChar=none'] : [])];
}

/** For ssh, scp and sftp. A run holds no key: it asks the agent's socket for a signature, where `ssh/permit.ts` decides. */
export const ssh: ToolSupport = {
  isPartOf: isTransportOf,

  async seal(run) {
    const { call, tool, args } = run.request;
    syncSshSocket(call.agent);
    const env = agentVariables(run.env, call.agent.paths);
    if (!run.approved || call.caller.launcher.kind === 'terminal') return { env };
    const options = (await limitsOf(run)).flatMap((option) => ['-o', option]);
    return {
      env,
      // Of each option, the first counts.
      argv: [call.agent.store.policy.pins[tool]?.path ?? tool, ...options, ...args.keys()],
      // ssh itself says only that the agent refused.
      finish: (succeeded) =>
        Promise.resolve(run.refusal && !succeeded ? call.emit({ notice: run.refusal.text }) : undefined),
    };
  },
};
