import { attempt } from '../../src/diagnostics/error';
import { platform } from '../../src/platform';
import { isWindows } from '../../src/platform/choose';
import { agentVariables } from '../../src/ssh/environment';
import type { Request } from '../pipeline';
import { allowListed } from '../runs/environment';
import { finishGhAccounts, loginArguments, sealGhAccounts } from '../runs/gh-accounts';
import { sealGh } from '../runs/seal-gh';
import { sealGit } from '../runs/seal-git';
import type { ToolSupport } from './support';

/** gh and git share their logins, and the environment of a run. */
export const isGitHubTool = (tool: string): boolean => tool === 'gh' || tool === 'git';

/** Any other approved reveal stays sealed: it has no need of the stored token. */
function printsStoredToken({ inspection }: Request): boolean {
  const [group] = inspection.command;
  const readsStore = inspection.traits.includes('accounts') || group === 'config' || group?.startsWith('credential');
  return inspection.class === 'reveal' && !inspection.traits.includes('login') && Boolean(readsStore);
}

export function listsAccounts(request: Request): boolean {
  const { administrative, tool, inspection } = request;
  return tool === 'gh' && (administrative || inspection.traits.includes('accounts') || printsStoredToken(request));
}

export const github: ToolSupport = {
  asksOnDemand: true,

  getsValue(request) {
    const { administrative, tool, inspection } = request;
    if (isWindows && tool === 'gh') return true;
    return printsStoredToken(request) || Boolean(administrative && (tool === 'git' || inspection.class === 'reveal'));
  },

  async seal(run) {
    const { request } = run;
    const { agent } = request.call;
    run.reveals = printsStoredToken(request);
    const base = run.reveals ? allowListed(run.env, platform.trustedPath) : undefined;
    const isDirect = isWindows && request.tool === 'gh' && !run.reveals && !request.administrative;
    if (isDirect) return (await import('./gh-unsealed')).giveGhItsToken(run, await sealGit(agent, run));
    if (listsAccounts(request)) {
      const env = await sealGhAccounts(agent, run);
      const privateFolder = env.GH_CONFIG_DIR;
      const finish = (succeeded: boolean): Promise<void> => finishGhAccounts(agent, run, privateFolder, succeeded);
      return { base, env, extraArgs: loginArguments(agent, run), privateFolder, finish };
    }
    const ssh = agent.store.policy.pins.ssh && agentVariables(run.env, agent.paths);
    const git = { ...ssh, ...(await sealGit(agent, run)) };
    if (request.tool === 'git') {
      const destroys = request.inspection.class === 'destructive';
      return { base, env: git, finish: destroys ? await (await import('../undo/watch')).watchPush(run) : undefined };
    }
    const gh = await sealGh(agent, run);
    // After the answer, so that gh starts while the authorities are read.
    setImmediate(() => attempt(() => agent.broker.warmUp(run)));
    return { base, env: { ...git, ...gh } };
  },
};
