import { devNull } from 'node:os';
import { join } from 'node:path';
import { inspect } from '../../src/classify/inspect';
import { outputOf } from '../../src/common/run-program';
import { CwError } from '../../src/diagnostics/error';
import { badTeamPolicy, POLICY_FILE } from '../../src/team/policy-file';
import type { Agent } from '../agent';
import type { Call } from '../call';
import { agentsGit } from '../runs/real-tool';
import { sealGit } from '../runs/seal-git';

const MAX_FILE_BYTES = 1024 * 1024;

/** The policy and its signature from a repository's default branch. The agent's git runs sealed, like anyone's. */
export async function fetchPolicy(agent: Agent, url: string, folder: string) {
  const git = agentsGit(agent);
  if (!git) throw new CwError('CW_NO_TOOL', 'a team policy is fetched with git, which was not found');
  const clone = join(folder, 'clone');
  const args = ['clone', '--quiet', '--bare', '--depth=1', '--template=', '--', url, clone];
  const base = { ...agent.desktop.env, PATH: agent.desktop.dialogEnv.PATH, GIT_TERMINAL_PROMPT: '0' };
  const call: Call = {
    agent,
    caller: agent.launchers.identify(process.pid),
    cwd: folder,
    env: base,
    emit: () => undefined,
    closed: new Promise(() => undefined),
    afterwards: () => undefined,
  };
  const inspection = await inspect({ tool: 'git', args, cwd: folder, env: base }, git);
  const terms = { approved: true, carded: false, target: await inspection.target(), env: base, ownTokens: {} };
  const run = agent.runs.open({ call, tool: 'git', args, inspection }, terms);
  try {
    const sealed = await sealGit(agent, run);
    // A harness can edit git's config, and must not start programs inside this run.
    const env = { ...base, ...sealed, ...(run.routed.size > 0 && { GIT_CONFIG_GLOBAL: devNull }) };
    if ((await outputOf(git, args, { env })) === undefined) {
      const fix = `Check the network, and that \`git ls-remote ${url}\` works. The last good policy still applies.`;
      throw new CwError('CW_UPSTREAM', `${url} could not be fetched`, fix);
    }
  } finally {
    agent.runs.end(run);
  }

  const read = async (name: string): Promise<string> => {
    const text = await outputOf(git, ['--git-dir', clone, 'cat-file', 'blob', `HEAD:${name}`], { env: {} });
    if (text === undefined || text.length > MAX_FILE_BYTES)
      throw badTeamPolicy(`the default branch of ${url} has no ${name} of at most 1 MiB`);
    return text;
  };
  return { content: await read(POLICY_FILE), signature: await read(`${POLICY_FILE}.sig`) };
}
