// A destructive push that will not pass the broker.
import { attempt } from '../../src/diagnostics/error';
import { isFastForward } from '../../src/git/ancestry';
import { FOLDER_HOST, folderAt } from '../../src/git/folder-remote';
import { shortRef } from '../../src/git/refs';
import { parseRemoteUrl } from '../../src/git/remote-url';
import { pushUrls } from '../../src/git/remotes';
import { matchesPattern } from '../../src/policy/pattern';
import { agentsGit } from '../runs/real-tool';
import type { Run } from '../runs/runs';
import { folderRefs, placeAt } from './folder';
import { addPush } from './history';

/** Other people may have pushed meanwhile, so only the `branches` that this push names count. */
async function rememberChanges(run: Run, folder: string, before: Map<string, string>, branches: string[]) {
  const { agent, cwd } = run.request.call;
  const after = (await folderRefs(agent, folder)) ?? before;
  const isNamed = (ref: string): boolean =>
    branches.some((pattern) => matchesPattern(pattern, ref) || matchesPattern(pattern, shortRef(ref)));
  const updates = [...before]
    .map(([ref, from]) => ({ ref, from, to: after.get(ref) }))
    .filter(({ ref, from, to }) => from !== to && isNamed(ref));
  for (const { ref, from, to } of updates) {
    const mayBePlain = to && ref.startsWith('refs/heads/');
    if (mayBePlain && (await isFastForward(agentsGit(agent) ?? 'git', placeAt(folder), from, to))) continue;
    return addPush(run, { origin: FOLDER_HOST, path: folder, cwd, updates });
  }
}

/**
 * A folder's refs are compared before and after, by the function that this returns. Of any other such push only a
 * marker is kept, so that `cw undo` does not take the push before it for the last.
 */
export async function watchPush(run: Run): Promise<(() => Promise<void>) | undefined> {
  const { agent, cwd } = run.request.call;
  const planned = await run.request.inspection.push?.();
  if (!planned) return undefined;
  const { place, clone, plan } = planned;
  const folders = new Map<string, Map<string, string>>();
  for (const url of plan.remotes.flatMap((remote) => pushUrls(clone.config, remote))) {
    if (run.routed.has(attempt(() => new URL(url).origin) ?? '')) continue;
    const address = parseRemoteUrl(url);
    if (address) addPush(run, { origin: address.host, path: `/${address.repo}`, cwd, updates: [], isUnseen: true });
    const folder = await folderAt(agentsGit(agent), place, url);
    const refs = folder && (await folderRefs(agent, folder));
    if (refs) folders.set(folder, refs);
  }
  const compare = async (): Promise<void> => {
    for (const [folder, before] of folders) await rememberChanges(run, folder, before, plan.branches);
  };
  return folders.size > 0 ? compare : undefined;
}
