import { CwError } from '../../src/diagnostics/error';
import { shortRef } from '../../src/git/refs';
import type { RefChange, Undo } from '../../src/protocol/api';
import type { Call, Handlers } from '../call';
import { administrativeRequest, authorize, isPersonsOwnCommand } from '../pipeline';
import { type DestructivePush, destructivePushes, keepPushes } from '../undo/history';
import { readRemoteRefs, type RemoteRefs, restoreRefs } from '../undo/remote';

const short = (oid: string | null | undefined): string => oid?.slice(0, 10) ?? 'nothing';

function changesOf({ updates }: DestructivePush): RefChange[] {
  return updates.flatMap(({ ref, from, to }) => (from ? [{ ref, now: to ?? null, restored: from }] : []));
}

function describe(push: DestructivePush, changes: RefChange[], done: boolean): Undo {
  const repository = new URL(push.origin).host + push.path.replace(/\.git$/, '');
  return { time: push.time, launcher: push.launcher, repository, changes, done };
}

function forget({ agent: { store } }: Call, push: DestructivePush): void {
  keepPushes(
    store.vault,
    destructivePushes(store.vault).filter(({ time, path }) => time !== push.time || path !== push.path),
  );
}

/** The refs that still stand as the push left them. Those that the server refused to change need nothing. */
function stillChanged(push: DestructivePush, { refs }: RemoteRefs): RefChange[] {
  const changes = changesOf(push).filter(({ ref, restored }) => refs.get(ref) !== restored);
  const moved = changes.find(({ ref, now }) => (refs.get(ref) ?? null) !== now);
  if (!moved) return changes;
  const { ref, now, restored } = moved;
  throw new CwError(
    'CW_MOVED',
    `${shortRef(ref)} has moved since that push, from ${short(now)} to ${short(refs.get(ref))}, so nothing was restored`,
    `Before the push it was ${restored}. Fetch that, and merge or push it by hand.`,
  );
}

function refuseUnseen(call: Call, push: DestructivePush): never {
  if (isPersonsOwnCommand(call)) forget(call, push);
  throw new CwError(
    'CW_USAGE',
    `the last forced push or deletion, to ${push.origin}${push.path} at ${push.time}, did not pass the broker, so nothing was restored`,
    `In ${push.cwd}, \`git reflog --all\` may show the old commit. The person's next \`cw undo\` goes on to the push before.`,
  );
}

/** The last push that the server took. Only the person's look may use the login before an approval. */
async function preview(call: Call): Promise<{ push: DestructivePush; changes: RefChange[] }> {
  for (const push of destructivePushes(call.agent.store.vault)) {
    if (push.isUnseen) refuseUnseen(call, push);
    const changes = isPersonsOwnCommand(call)
      ? stillChanged(push, await readRemoteRefs(call.agent, push))
      : changesOf(push);
    if (changes.length > 0) return { push, changes };
    forget(call, push);
  }
  const fix = 'CmdWarden sees the pushes over HTTPS that use a login in the vault, and those to a folder.';
  throw new CwError('CW_USAGE', 'there is no forced push or deletion to undo', fix);
}

export const undoMethods: Handlers<'undo'> = {
  async undo(call, { confirm }) {
    const { push, changes } = await preview(call);
    const shown = describe(push, changes, false);
    if (confirm === undefined) return shown;
    if (confirm !== push.time) throw new CwError('CW_RETRY', 'another destructive push has come since that was shown');

    const refs = changes.map(({ ref, now, restored }) => `${shortRef(ref)}:${short(now)}..${short(restored)}`);
    const request = administrativeRequest(call, ['undo', shown.repository, ...refs], 'puts remote refs back');
    await authorize({ ...request, inspection: { ...request.inspection, class: 'destructive' } });
    const remote = await readRemoteRefs(call.agent, push);
    const remaining = stillChanged(push, remote);
    if (remaining.length > 0) await restoreRefs(call.agent, push, remote, remaining);
    forget(call, push);
    return describe(push, remaining, true);
  },
};
