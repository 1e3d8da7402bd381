// Undo for a remote that is a folder, whose refs the agent reads and writes itself.
import { CwError } from '../../src/diagnostics/error';
import type { GitPlace } from '../../src/git/config';
import { type GitResult, runGit } from '../../src/git/run';
import type { RefChange } from '../../src/protocol/api';
import type { Agent } from '../agent';
import { agentsGit } from '../runs/real-tool';

export const placeAt = (folder: string): GitPlace => ({ cwd: '/', env: { GIT_DIR: folder } });

function gitAt(agent: Agent, folder: string, args: string[], input?: string): Promise<GitResult> {
  return runGit(agentsGit(agent) ?? 'git', args, { ...placeAt(folder), input });
}

/** Undefined when the folder is no repository, or is out of reach. */
export async function folderRefs(agent: Agent, folder: string): Promise<Map<string, string> | undefined> {
  const { status, stdout } = await gitAt(agent, folder, [
    'for-each-ref',
    '--format=%(refname) %(objectname) %(symref)',
  ]);
  const lines = stdout.toString().split('\n');
  const refs = lines.map((line) => line.split(' ')).filter(([, , standsFor]) => standsFor === '');
  return status === 0 ? new Map(refs.map(([ref = '', oid = '']) => [ref, oid])) : undefined;
}

/** All or none, and none if a ref moves meanwhile. */
export async function restoreFolderRefs(agent: Agent, folder: string, changes: RefChange[]): Promise<void> {
  const lines = changes.map(({ ref, now, restored }) =>
    now ? `update ${ref} ${restored} ${now}\n` : `create ${ref} ${restored}\n`,
  );
  if ((await gitAt(agent, folder, ['update-ref', '--stdin'], lines.join(''))).status === 0) return;
  const refspecs = changes.map(({ ref, restored }) => `${restored}:${ref}`).join(' ');
  const fix = `From a clone that has the old commits, run: git push --force origin ${refspecs}`;
  throw new CwError('CW_UPSTREAM', `${folder} did not take the old refs`, fix);
}
